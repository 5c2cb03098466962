//! Set and list multimaps.

use std::collections::BTreeMap;

use redgrid::Result;
use redgrid::prelude::*;

use crate::support::{assert_says, direct};

pub async fn tour(grid: &Grid, name: &str) -> Result<()> {
    for (multimap, is_set) in [(grid.set_multimap::<u8, u8>(name), true), (grid.list_multimap(name), false)] {
        let (mut model, mut random) = (BTreeMap::<u8, Vec<u8>>::new(), fastrand::Rng::with_seed(7));
        let ordered = |mut values: Vec<u8>| {
            values.sort_by_key(|value| is_set.then_some(*value));
            values
        };
        for _ in 0..60 {
            let (key, value) = (random.u8(..3), random.u8(..4));
            let values = model.entry(key).or_default();
            let place = values.iter().position(|it| *it == value);
            assert_eq!(multimap.contains(&key, &value).await?, place.is_some());
            match random.u8(..12) {
                0 => assert_eq!(multimap.remove_key(&key).await?, !std::mem::take(values).is_empty()),
                1 => assert_eq!(ordered(multimap.take(&key).await?), ordered(std::mem::take(values))),
                2 => {
                    *values = (0..value).collect();
                    multimap.replace(&key, &*values).await?;
                }
                3..6 => assert_eq!(
                    multimap.remove(&key, &value).await?,
                    place.map(|at| values.remove(at)).is_some()
                ),
                _ => {
                    let adds = !is_set || place.is_none();
                    values.extend(adds.then_some(value));
                    assert_eq!(multimap.insert(&key, &value).await?, adds);
                }
            }
            let (found, len, has_key) = grid
                .pipeline((multimap.get(&key), multimap.len_of(&key), multimap.contains_key(&key)))
                .await?;
            assert_eq!(
                (ordered(found), len, has_key),
                (ordered(values.clone()), values.len(), !values.is_empty())
            );
            model.retain(|_, values| !values.is_empty());
            let counts = grid.pipeline((multimap.key_count(), multimap.len())).await?;
            assert_eq!(counts, (model.len(), model.values().map(Vec::len).sum()));
        }
        let all: BTreeMap<_, _> = multimap.iter().all().await?;
        let in_order =
            |map: BTreeMap<_, _>| map.into_iter().map(|(key, it)| (key, ordered(it))).collect::<Vec<_>>();
        assert_eq!(in_order(all), in_order(model));
        multimap.delete().await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_batch_has_a_limit_and_values_come_in_pages() -> Result<()> {
    let (_server, grid) = direct().await;
    let values: Vec<u32> = (0..=10_000).collect();
    for multimap in [grid.set_multimap::<u8, u32>("set"), grid.list_multimap("list")] {
        assert_says(&multimap.extend(&1, &values).await.unwrap_err(), "at most 10000 items");
        assert_eq!(multimap.extend(&1, &values[1..]).await?, 10_000);
        let found: std::collections::BTreeSet<_> = multimap.values(&1).all().await?;
        assert!(found.iter().eq(&values[1..]));
    }
    Ok(())
}

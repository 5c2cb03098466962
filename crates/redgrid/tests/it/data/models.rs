//! Seeded runs of random operations, each held against a std collection.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::ops::{Bound, RangeBounds};

use fastrand::Rng;
use redgrid::Result;
use redgrid::prelude::*;
use redgrid::raw::End;

pub async fn all(grid: &Grid, steps: usize) -> Result<()> {
    list(grid, Rng::with_seed(1), steps).await?;
    map(grid, Rng::with_seed(2), steps).await?;
    set(grid, Rng::with_seed(3), steps).await?;
    sorted_set(grid, Rng::with_seed(4), steps).await?;
    bitset(grid, Rng::with_seed(5), steps).await
}

fn word(rng: &mut Rng) -> String {
    rng.choice(["", "a", "b", "NX", "é", "a\r\nb", "{x}", "7", "DELETED_BY_REDISSON"]).unwrap().to_owned()
}

fn words(rng: &mut Rng) -> Vec<String> {
    (0..rng.usize(..4)).map(|_| word(rng)).collect()
}

fn bounds<T>(rng: &mut Rng, mut pick: impl FnMut(&mut Rng) -> T) -> (Bound<T>, Bound<T>) {
    let mut bound = || match rng.u8(..5) {
        0 => Bound::Unbounded,
        1 | 2 => Bound::Included(pick(rng)),
        _ => Bound::Excluded(pick(rng)),
    };
    (bound(), bound())
}

/// Where an index points, counting a negative one from the back.
fn resolve(index: i64, length: usize) -> i64 {
    if index < 0 { index + length as i64 } else { index }
}

fn slice<T: Clone>(items: &[T], (start, end): (Bound<i64>, Bound<i64>)) -> Vec<T> {
    let range = (start.map(|at| resolve(at, items.len())), end.map(|at| resolve(at, items.len())));
    (0..).zip(items).filter(|(at, _)| range.contains(at)).map(|(_, item)| item.clone()).collect()
}

async fn list(grid: &Grid, mut rng: Rng, steps: usize) -> Result<()> {
    let (list, mut model) = (grid.list::<String>("model:list"), VecDeque::new());
    for step in 0..steps {
        let (one, other, many, index) = (word(&mut rng), word(&mut rng), words(&mut rng), rng.i64(-7..7));
        let (range, count) = (bounds(&mut rng, |rng| rng.i64(-9..9)), rng.usize(..4));
        let at = usize::try_from(resolve(index, model.len())).unwrap_or(usize::MAX);
        let (first, last) = (model.iter().position(|it| *it == one), model.iter().rposition(|it| *it == one));
        match rng.u8(..20) {
            0 => assert_eq!(list.push_front(&one).await?, {
                model.push_front(one.clone());
                model.len()
            }),
            1 => assert_eq!(list.push_back(&one).await?, {
                model.push_back(one.clone());
                model.len()
            }),
            2..6 => assert_eq!(list.extend(&many).await?, {
                model.extend(many);
                model.len()
            }),
            6 => {
                many.iter().for_each(|it| model.push_front(it.clone()));
                assert_eq!(list.extend_front(&many).await?, model.len());
            }
            7 => assert_eq!(
                grid.pipeline((list.pop_front(), list.pop_back())).await?,
                (model.pop_front(), model.pop_back())
            ),
            8 => assert_eq!(
                list.pop_front_many(count).await?,
                Vec::from_iter((0..count).map_while(|_| model.pop_front()))
            ),
            9 => assert_eq!(
                list.pop_back_many(count).await?,
                Vec::from_iter((0..count).map_while(|_| model.pop_back()))
            ),
            10 => {
                assert_eq!(list.set(index, &one).await.ok(), model.get_mut(at).map(|it| it.clone_from(&one)))
            }
            11 | 12 => assert_eq!(
                list.insert(index, &one).await?,
                (at <= model.len()).then(|| model.insert(at, one.clone())).is_some()
            ),
            13 => assert_eq!(list.remove(index).await?, model.remove(at)),
            14 if rng.bool() => assert_eq!(
                list.insert_before(&one, &other).await?,
                first.map(|at| model.insert(at, other)).is_some()
            ),
            14 => assert_eq!(
                list.insert_after(&one, &other).await?,
                first.map(|at| model.insert(at + 1, other)).is_some()
            ),
            15 if rng.bool() => {
                assert_eq!(list.remove_first(&one).await?, first.map(|at| model.remove(at)).is_some())
            }
            15 => assert_eq!(list.remove_last(&one).await?, last.map(|at| model.remove(at)).is_some()),
            16 => {
                let before = model.len();
                model.retain(|it| *it != one);
                assert_eq!(list.remove_all(&one).await?, before - model.len());
            }
            17 => {
                list.trim(range).await?;
                model = slice(model.make_contiguous(), range).into();
            }
            18 => {
                let moved = model.pop_back().inspect(|it| model.push_front(it.clone()));
                assert_eq!(list.move_to(End::Back, &list, End::Front).await?, moved);
            }
            _ => {
                let found = grid.transaction((
                    list.position(&one),
                    list.rposition(&one),
                    list.contains(&one),
                    list.get(index),
                ));
                assert_eq!(found.await?, (first, last, first.is_some(), model.get(at).cloned()));
            }
        }
        let (all, part, empty, back) =
            grid.pipeline((list.get_all(), list.range(range), list.is_empty(), list.back())).await?;
        assert_eq!(model, all, "step {step}");
        assert_eq!(
            (part, empty, back.as_ref()),
            (slice(&all, range), all.is_empty(), all.last()),
            "{range:?}"
        );
    }
    assert_eq!(list.iter().all::<VecDeque<_>>().await?, model);
    Ok(())
}

async fn map(grid: &Grid, mut rng: Rng, steps: usize) -> Result<()> {
    let (map, mut model) = (grid.map::<String, String>("model:map"), HashMap::new());
    for step in 0..steps {
        let (key, value, many) = (word(&mut rng), word(&mut rng), words(&mut rng));
        let old: Option<String> = model.get(&key).cloned();
        let guess = old.clone().filter(|_| rng.bool()).unwrap_or_else(|| word(&mut rng));
        let is_right = old.as_ref() == Some(&guess);
        match rng.u8(..11) {
            0 => assert_eq!(map.insert(&key, &value).await?, model.insert(key, value).is_none()),
            1 => assert_eq!(map.swap(&key, &value).await?, model.insert(key, value)),
            2 => assert_eq!(map.replace(&key, &value).await?, old.and_then(|_| model.insert(key, value))),
            3 => {
                assert_eq!(map.insert_if_absent(&key, &value).await?, old.is_none());
                model.entry(key).or_insert(value);
            }
            4 => assert_eq!(
                map.compare_and_set(&key, &guess, &value).await?,
                is_right && model.insert(key, value).is_some()
            ),
            5 => assert_eq!(
                map.compare_and_remove(&key, &guess).await?,
                is_right && model.remove(&key).is_some()
            ),
            6 => assert_eq!(map.remove(&key).await?, model.remove(&key).is_some()),
            7 => assert_eq!(map.take(&key).await?, model.remove(&key)),
            8 => assert_eq!(
                map.remove_many(&many).await?,
                many.iter().filter_map(|key| model.remove(key)).count()
            ),
            9 => {
                let new = map.extend(many.iter().map(|key| (key, &value))).await?;
                assert_eq!(
                    new,
                    many.into_iter().filter(|key| model.insert(key.clone(), value.clone()).is_none()).count()
                );
            }
            _ => {
                let found =
                    grid.transaction((map.get_many(&many), map.get(&key), map.contains_key(&key))).await?;
                assert_eq!(
                    found,
                    (many.iter().map(|key| model.get(key).cloned()).collect(), old.clone(), old.is_some())
                );
            }
        }
        let (all, keys, values, sample, length) = grid
            .pipeline((map.get_all(), map.keys(), map.values(), map.sample(usize::MAX), map.len()))
            .await?;
        assert_eq!((&all, length), (&model, model.len()), "step {step}");
        assert_eq!(
            (HashMap::from_iter(keys.into_iter().zip(values)), HashMap::from_iter(sample)),
            (all.clone(), all)
        );
    }
    assert_eq!(map.iter().all::<HashMap<_, _>>().await?, model);
    Ok(())
}

async fn set(grid: &Grid, mut rng: Rng, steps: usize) -> Result<()> {
    let (mut set, mut other) = (grid.set::<String>("{model}:a"), grid.set::<String>("{model}:b"));
    let (mut model, mut other_model) = (HashSet::new(), HashSet::new());
    for step in 0..steps {
        let (one, many) = (word(&mut rng), words(&mut rng));
        match rng.u8(..11) {
            0 => assert_eq!(set.insert(&one).await?, model.insert(one)),
            1..4 => assert_eq!(
                set.extend(&many).await?,
                many.into_iter().filter(|it| model.insert(it.clone())).count()
            ),
            4 => assert_eq!(set.remove(&one).await?, model.remove(&one)),
            5 => {
                assert_eq!(set.remove_many(&many).await?, many.iter().filter(|it| model.remove(*it)).count())
            }
            6 => assert_eq!(
                set.move_to(&one, &other).await?,
                model.take(&one).map(|it| other_model.insert(it)).is_some()
            ),
            // The server's pick differs between runs, so it goes back.
            7 => {
                let (wanted, popped) = (many.len().min(model.len()), set.pop_many(many.len()).await?);
                assert_eq!((popped.len(), set.extend(&popped).await?), (wanted, wanted));
            }
            8 => {
                model = &model - &other_model;
                assert_eq!(set.difference([&other]).store(&set).await?, model.len());
            }
            9 => {
                let found = grid.transaction((set.contains(&one), set.contains_many(&many))).await?;
                assert_eq!(found, (model.contains(&one), many.iter().map(|it| model.contains(it)).collect()));
            }
            _ => (set, other, model, other_model) = (other, set, other_model, model),
        }
        let found =
            grid.pipeline((set.get_all(), set.len(), set.union([&other]), set.intersection([&other])));
        assert_eq!(
            found.await?,
            (model.clone(), model.len(), &model | &other_model, &model & &other_model),
            "step {step}"
        );
    }
    assert_eq!(set.iter().all::<HashSet<_>>().await?, model);
    Ok(())
}

async fn sorted_set(grid: &Grid, mut rng: Rng, steps: usize) -> Result<()> {
    let (set, mut model) = (grid.sorted_set::<u32>("model:sorted"), BTreeMap::<u32, f64>::new());
    let pick = |rng: &mut Rng| {
        rng.choice([f64::NEG_INFINITY, -1.5, 0.0, 0.1, 1e-300, 2.0, 1e300, f64::INFINITY]).unwrap()
    };
    let mut order = Vec::<(u32, f64)>::new();
    for step in 0..steps {
        let (member, score, count) = (rng.u32(..10), pick(&mut rng), rng.usize(..3));
        let (ranks, scores) = (bounds(&mut rng, |rng| rng.i64(-9..9)), bounds(&mut rng, pick));
        let (old, insert) = (model.get(&member).copied(), set.insert(&member, score));
        let mut set_if = |applies: bool| applies && model.insert(member, score) != Some(score);
        let mut removed = Vec::new();
        match rng.u8(..16) {
            0..5 => assert_eq!(insert.await?, model.insert(member, score).is_none()),
            5 => assert_eq!(insert.if_absent().await?, set_if(old.is_none())),
            6 => assert_eq!(insert.if_present().await?, set_if(old.is_some())),
            7 => assert_eq!(insert.if_greater().await?, set_if(old.is_none_or(|old| score > old))),
            8 => assert_eq!(insert.if_less().if_present().await?, set_if(old.is_some_and(|old| score < old))),
            9 => {
                model.insert(member, old.unwrap_or(0.0) + 0.1);
                assert_eq!(set.add_score(&member, 0.1).await?, model[&member]);
            }
            10 => assert_eq!(set.remove(&member).await?, model.remove(&member).is_some()),
            11 => {
                removed.extend(order.iter().take(count));
                assert_eq!(set.pop_first_many(count).await?, removed);
            }
            12 => {
                removed.extend(order.last());
                assert_eq!(set.pop_last().await?, order.last().copied());
            }
            13 => {
                removed = slice(&order, ranks);
                assert_eq!(set.remove_range(ranks).await?, removed.len());
            }
            14 => {
                removed.extend(order.iter().filter(|(_, score)| scores.contains(score)));
                assert_eq!(set.remove_range_by_score(scores).await?, removed.len());
            }
            _ => {
                let rank = order.iter().position(|&(it, _)| it == member);
                let found = grid.transaction((
                    set.rank(&member),
                    set.rev_rank(&member),
                    set.scores([&member]),
                    set.contains(&member),
                ));
                assert_eq!(
                    found.await?,
                    (rank, rank.map(|rank| order.len() - 1 - rank), vec![old], old.is_some())
                );
            }
        }
        model.retain(|member, _| removed.iter().all(|(gone, _)| gone != member));
        order = model.iter().map(|(&member, &score)| (member, score)).collect();
        order.sort_by(|a, b| a.1.total_cmp(&b.1));
        let backwards: Vec<_> = order.iter().rev().copied().collect();
        let between = backwards.iter().filter(|(_, score)| scores.contains(score)).map(|&(member, _)| member);
        let by_rank =
            (set.range(..).with_scores(), set.range(ranks).rev().with_scores(), set.first(), set.last());
        let by_score = (set.range_by_score(scores).rev().limit(1, count), set.count_by_score(scores));
        let (by_rank, by_score) = grid.pipeline((by_rank, by_score)).await?;
        assert_eq!(
            by_rank,
            (order.clone(), slice(&backwards, ranks), order.first().copied(), order.last().copied()),
            "step {step}"
        );
        assert_eq!(by_score, (between.clone().skip(1).take(count).collect(), between.count()), "{scores:?}");
    }
    assert_eq!(set.iter().all::<BTreeMap<_, _>>().await?, model);
    assert_eq!(set.iter_in_order().all::<Vec<_>>().await?, order);
    Ok(())
}

async fn bitset(grid: &Grid, mut rng: Rng, steps: usize) -> Result<()> {
    let (mut bits, mut other) = (grid.bitset("{model}:bits"), grid.bitset("{model}:mask"));
    let (mut model, mut other_model) = (BTreeSet::new(), BTreeSet::new());
    let put = |model: &mut BTreeSet<u64>, at, bit| if bit { !model.insert(at) } else { model.remove(&at) };
    for step in 0..steps {
        let (at, end, bit) = (rng.u64(..70), rng.u64(..70), rng.bool());
        let many: Vec<_> = (0..rng.usize(..4)).map(|_| rng.u64(..70)).collect();
        match rng.u8(..10) {
            0 => assert_eq!(bits.set(at, bit).await?, put(&mut model, at, bit)),
            1 => assert_eq!(
                bits.set_many(many.clone(), bit).await?,
                Vec::from_iter(many.iter().map(|&at| put(&mut model, at, bit)))
            ),
            2 | 3 => bits
                .fill(at..end, bit)
                .await
                .map(|()| (at..end).for_each(|at| _ = put(&mut model, at, bit)))?,
            4 => bits.and([&other]).await.map(|()| model = &model & &other_model)?,
            5 => bits.or([&other]).await.map(|()| model = &model | &other_model)?,
            6 => bits.xor([&other]).await.map(|()| model = &model ^ &other_model)?,
            7 => {
                model =
                    &BTreeSet::from_iter(0..grid.transaction((bits.not(), bits.capacity())).await?.1) - &model
            }
            8 => {
                let found = grid.pipeline((bits.get(at), bits.get_many(many.clone()))).await?;
                assert_eq!(found, (model.contains(&at), many.iter().map(|at| model.contains(at)).collect()));
            }
            _ => (bits, other, model, other_model) = (other, bits, other_model, model),
        }
        assert_eq!(bits.ones().all::<BTreeSet<_>>().await?, model, "step {step}");
        let (length, zero) =
            (model.last().map_or(0, |last| last + 1), (0..).find(|at| !model.contains(at)).unwrap());
        let found =
            grid.pipeline((bits.count_ones(), bits.len(), bits.first_one(), bits.first_zero())).await?;
        assert_eq!(found, (model.len() as u64, length, model.first().copied(), zero));
    }
    Ok(())
}

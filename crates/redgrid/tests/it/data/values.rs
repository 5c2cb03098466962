use std::collections::HashMap;
use std::time::SystemTime;

use redgrid::prelude::*;
use redgrid::raw::{BitOp, BitType, Expiry, Overflow};
use redgrid::{ErrorKind, Result};
use redgrid_testkit::{Action, eventually_async};

use super::is_at_least;
use crate::support::{direct, proxied};

pub async fn tour(grid: &Grid) -> Result<()> {
    let value = grid.value::<String>("value");
    assert!(!value.set("a").if_present().await? && !value.compare_and_set("", "a").await?);
    assert_eq!(value.swap("a").ttl(mins(10)).await?, None);
    assert!(!value.compare_and_set("b", "c").await? && value.compare_and_set("a", "b").await?);
    assert!(value.time_to_live().await?.is_some());
    assert_eq!(value.get_and_expire(Expiry::Never).await?.as_deref(), Some("b"));
    assert_eq!(value.time_to_live().await?, None);
    value.set("c").expires_at(SystemTime::now() + mins(10)).await?;
    assert!(value.time_to_live().await? > Some(mins(5)));
    assert!(!value.compare_and_delete("b").await? && value.compare_and_delete("c").await?);
    assert_eq!(value.take().await?, None);

    let prices = grid.values::<u32>();
    let names: Vec<_> = (0..50).map(|n| format!("price:{n}")).collect();
    let numbers: Vec<u32> = (0..50).collect();
    prices.set(names.iter().zip(&numbers)).await?;
    assert_eq!(prices.get(&names).await?, Vec::from_iter((0..50).map(Some)));
    assert_eq!(grid.value::<u32>("price:7").get().await?, Some(7));
    assert!(prices.set([("{p}a", &1)]).if_absent().await?);
    assert!(!prices.set([("{p}a", &2), ("{p}b", &2)]).if_absent().await?);
    assert_eq!((grid.delete_keys(&names[..10]).await?, grid.count_existing(&names).await?), (10, 40));

    let counter = grid.counter("counter");
    assert!(counter.compare_and_set(0, i64::MAX).await?);
    assert!(!counter.compare_and_set(i64::MAX - 1, 0).await?);
    assert_eq!(counter.increment().await.unwrap_err().kind(), ErrorKind::Server);
    assert_eq!(grid.transaction((counter.swap(5), counter.take(), counter.get())).await?, (i64::MAX, 5, 0));

    let float = grid.float_counter("float");
    assert!(float.compare_and_set(0.0, 1.5).await?);
    assert_eq!(float.add(-0.5).await?, 1.0);
    assert!(!float.compare_and_set(1.5, 0.0).await? && float.compare_and_set(1.0, 1e30).await?);
    assert_eq!(grid.pipeline((float.swap(0.1), float.take(), float.get())).await?, (1e30, 0.1, 0.0));

    let (monday, tuesday) = (grid.hyperloglog::<u32>("{seen}1"), grid.hyperloglog::<u32>("{seen}2"));
    assert!(monday.extend(&[1, 2, 3]).await? && !monday.insert(&3).await? && tuesday.extend(&[3, 4]).await?);
    assert_eq!((monday.count_with([&tuesday]).await?, monday.count().await?), (4, 3));
    assert_eq!(grid.pipeline((monday.merge([&tuesday]), monday.count())).await?.1, 4);

    let (bits, copy) = (grid.bitset("{bits}"), grid.bitset("{bits}:copy"));
    let nibble = bits.field(BitType::Unsigned(4), 4);
    assert_eq!((nibble.set(14).await?, nibble.add(3, Overflow::Fail).await?), (0, None));
    assert_eq!(nibble.add(3, Overflow::Saturate).await?, Some(15));
    assert_eq!(nibble.set(16).await.unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(bits.field(BitType::Signed(4), 4).get().await?, -1);
    copy.assign(BitOp::Not, [&bits]).await?;
    assert_eq!((bits.to_bytes().await?, copy.to_bytes().await?), (vec![0x0f], vec![0xf0]));
    Ok(())
}

#[tokio::test]
async fn values_with_hash_maps_compare_equal() -> Result<()> {
    let (_server, grid) = direct().await;
    let fresh = || HashMap::<u32, u32>::from_iter((0..30).map(|n| (n, n)));
    let (value, map) = (grid.value::<HashMap<u32, u32>>("v"), grid.map::<u8, HashMap<u32, u32>>("m"));
    let (list, set) = (grid.list::<HashMap<u32, u32>>("l"), grid.set::<HashMap<u32, u32>>("s"));
    grid.pipeline((
        value.set(&fresh()),
        map.insert(&1, &fresh()),
        list.push_back(&fresh()),
        set.insert(&fresh()),
    ))
    .await?;
    let compared = vec![
        value.compare_and_delete(&fresh()),
        map.compare_and_remove(&1, &fresh()),
        list.contains(&fresh()),
        set.contains(&fresh()),
    ];
    assert_eq!(grid.pipeline(compared).await?, [true; 4]);
    Ok(())
}

#[tokio::test]
async fn bytes_and_numbers_are_stored_as_redis_cli_reads_them() -> Result<()> {
    let (server, grid) = direct().await;
    let text = grid.value::<String>("text");
    assert_eq!((text.append_bytes("hello").await?, text.set_bytes(4, "!!").await?), (5, 6));
    assert_eq!((text.get_bytes(1..3).await?, text.get_bytes(..0).await?), (b"el".to_vec(), vec![]));
    assert_eq!((text.byte_len().await?, server.cli(["GET", "text"])), (6, "hell!!".into()));

    grid.float_counter("float").set(1e21).await?;
    assert_eq!(server.cli(["GET", "float"]), "1000000000000000000000");
    let map = grid.map::<String, f64>("map");
    assert_eq!((map.add("n", 2).await?, map.add_float("n", 0.5).await?), (2, 2.5));
    assert_eq!((map.get("n").await?, map.byte_len_of("n").await?), (Some(2.5), 3));
    Ok(())
}

#[tokio::test]
async fn fields_expire_or_the_server_is_called_too_old() -> Result<()> {
    let (server, grid) = direct().await;
    let map = grid.map::<String, u8>("map");
    let inserted = map.insert_expiring("a", &1, mins(10)).await;
    if !is_at_least(&server, 7, 4) {
        assert_eq!((inserted.unwrap_err().kind(), map.len().await?), (ErrorKind::Unsupported, 0));
        return Ok(());
    }
    assert!(inserted? && map.field_time_to_live("a").await? > Some(mins(5)));
    assert!(map.persist_field("a").await? && !map.persist_field("a").await?);
    assert!(!map.expire_field_at("b", SystemTime::now()).await? && map.expire_field("a", millis(1)).await?);
    eventually_async("the field's expiry", async || map.get("a").await.unwrap().is_none()).await;
    Ok(())
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_runs_once() -> Result<()> {
    let (server, proxy, grid) = proxied(|config| config).await;
    let list = grid.list::<u8>("list");
    list.insert(0, &1).await?;
    proxy.once("RPUSH", Action::LoseReply);
    assert_eq!(list.push_back(&2).await.unwrap_err().outcome(), Outcome::Unknown);
    proxy.once("EVALSHA", Action::LoseReply);
    assert_eq!(list.insert(0, &3).await.unwrap_err().outcome(), Outcome::Unknown);
    assert_eq!(server.cli(["LLEN", "list"]), "3");
    Ok(())
}

//! The Bloom filter, and the hash that it shares with the multimaps, against Java's vectors.

use redgrid::prelude::*;
use redgrid::{ErrorKind, Result};
use redgrid_testkit::full;
use serde_json::Value;

use crate::support::{assert_says, direct};

fn vectors(kind: &str) -> Vec<Value> {
    let all = include_str!("../../vectors/highwayhash.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap());
    let cases: Vec<Value> = all.filter(|case: &Value| case["kind"] == kind).collect();
    assert!(!cases.is_empty());
    cases
}

fn input(case: &Value) -> Vec<u8> {
    let hex = case["input_hex"].as_str().unwrap();
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

pub async fn tour(grid: &Grid, name: &str) -> Result<()> {
    let filter = grid.bloom_filter::<(String, u8)>(name);
    let [a, b, c] = ["a", "b", "c"].map(|text| (text.to_owned(), 1));
    assert!(filter.try_init(1000, 0.001).await? && !filter.try_init(5, 0.5).await?);
    assert_eq!(filter.settings().await?.map(|it| (it.expected, it.rate)), Some((1000, 0.001)));
    let steps = (filter.contains(&a), filter.insert(&a), filter.insert(&a), filter.contains(&a));
    assert_eq!(grid.pipeline(steps).await?, (false, true, false, true));
    assert_eq!(filter.insert_many([&a, &b, &b]).await?, 1);
    assert_eq!(filter.contains_many([&a, &b, &c]).await?, [true, true, false]);
    assert_eq!((filter.estimated_len().await?, filter.insert_many([]).await?), (2, 0));
    assert!(filter.delete().await?);
    Ok(())
}

#[tokio::test]
async fn sizes_are_javas() -> Result<()> {
    let (server, grid) = direct().await;
    let filter = grid.bloom_filter::<u8>("f");
    for case in vectors("bloom_config") {
        let made =
            filter.try_init(case["expected"].as_u64().unwrap(), case["probability"].as_f64().unwrap()).await;
        match case["config"].as_object() {
            None => assert_eq!(made.unwrap_err().kind(), ErrorKind::InvalidInput),
            Some(config) => {
                config
                    .iter()
                    .for_each(|(field, value)| assert_eq!(*value, server.cli(["HGET", "{f}:config", field])));
                // An add to the largest would take hundreds of megabytes.
                if case["expected"].as_u64() <= Some(1_000_000) {
                    assert!(filter.insert(&1).await? && filter.contains(&1).await?);
                }
                assert!(made? && filter.delete().await?);
            }
        }
    }
    Ok(())
}

#[tokio::test]
async fn bit_positions_are_javas() -> Result<()> {
    let (server, grid) = direct().await;
    let filter = grid.bloom_filter::<Vec<u8>>("f");
    for case in vectors("bloom_bits") {
        filter.try_init(if case["size"] == 729 { 100 } else { 55_000_000 }, 0.03).await?;
        assert_eq!(case["size"], filter.settings().await?.unwrap().bits);
        filter.insert(&input(&case)).await?;
        for bit in case["bits"].as_array().unwrap() {
            assert_eq!(server.cli(["SETBIT", "f", &bit.to_string(), "0"]), "1", "{case}");
        }
        assert_eq!(server.cli(["BITPOS", "f", "1"]), "-1");
        filter.delete().await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_multimaps_value_keys_are_javas() -> Result<()> {
    let (server, grid) = direct().await;
    let multimap = grid.set_multimap::<Vec<u8>, u8>("mm");
    for case in [vectors("hash"), vectors("multimap")].concat() {
        multimap.insert(&input(&case), &7).await?;
        let text = case["text"].as_str().unwrap();
        assert_eq!(server.cli(["HVALS", "mm"]), text);
        assert_eq!(server.cli(["SMEMBERS", &format!("{{mm}}:{text}")]), "7");
        multimap.delete().await?;
    }
    Ok(())
}

/// Every fourth of an element's positions is twice a number, so an even size fills its even bits sooner and has
/// a rate above the one asked for. The hash is fixed, so the counts are the same on every run.
#[tokio::test]
async fn the_false_positive_rate_is_near_the_one_asked_for() -> Result<()> {
    let (_server, grid) = direct().await;
    let even: u64 = if full() { 1_000_000 } else { 20_000 };
    for (count, parity, rates) in [(even, 0, 0.03..0.038), (even + 2, 1, 0.026..0.034)] {
        let (added, others): (Vec<_>, Vec<_>) = ((0..count).collect(), (count..2 * count).collect());
        let filter = grid.bloom_filter::<u64>(count.to_string());
        filter.try_init(count, 0.03).await?;
        assert_eq!(filter.settings().await?.unwrap().bits % 2, parity);
        filter.insert_many(&added).await?;
        assert!(filter.contains_many(&added).await?.iter().all(|found| *found));
        let wrong = filter.contains_many(&others).await?.into_iter().filter(|found| *found).count();
        println!("{wrong} false positives in {count}");
        assert!(rates.contains(&(wrong as f64 / count as f64)));
        assert!(filter.estimated_len().await?.abs_diff(count) < count / 25);
    }
    Ok(())
}

#[tokio::test]
async fn bad_settings_and_a_missing_filter_are_clear_errors() -> Result<()> {
    let (server, grid) = direct().await;
    let filter = grid.bloom_filter::<u8>("f");
    for rate in [-0.1, 1.0, 3.0, f64::NAN, f64::INFINITY] {
        assert_says(&filter.try_init(10, rate).await.unwrap_err(), "at least 0 and below 1");
    }
    assert_says(&filter.try_init(0, 0.1).await.unwrap_err(), "no bits");
    assert_says(&filter.try_init(u64::MAX, 0.1).await.unwrap_err(), "Redis holds 4294967294");
    for error in [filter.insert(&1).await.unwrap_err(), filter.contains_many([]).await.unwrap_err()] {
        assert_eq!((error.kind(), error.outcome()), (ErrorKind::InvalidInput, Outcome::Refused));
        assert_says(&error, "has not been initialised");
    }
    assert_eq!((filter.settings().await?, &*server.cli(["DBSIZE"])), (None, "0"));
    Ok(())
}

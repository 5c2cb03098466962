use redgrid::Result;
use redgrid::prelude::*;
use redgrid::raw::{Aggregate, GeoMatch, GeoPosition, GeoShape, GeoUnit};

pub async fn tour(grid: &Grid) -> Result<()> {
    let [a, b, out] = ["{z}a", "{z}b", "{z}out"].map(|name| grid.sorted_set::<u32>(name));
    assert_eq!(a.extend([(&1, 1.0), (&2, 2.0)]).await?, 2);
    assert_eq!(b.extend([(&2, 10.0), (&3, 30.0)]).if_absent().await?, 2);
    assert_eq!(a.union([&b]).weights(&[2.0, 1.0]).await?, [(1, 2.0), (2, 14.0), (3, 30.0)]);
    assert_eq!(a.intersection([&b]).aggregate(Aggregate::Max).await?, [(2, 10.0)]);
    assert_eq!(a.difference([&b]).await?, [(1, 1.0)]);
    assert_eq!(a.union([&b]).aggregate(Aggregate::Min).store(&out).await?, 3);
    assert_eq!(out.range_by_score(2..).store(&a).await?, 2);
    assert_eq!((a.take_last().await?, a.sample(5).await?), ((3, 30.0), vec![(2, 2.0)]));
    assert_eq!((a.remove_many(&[2, 9]).await?, a.take_first().timeout(millis(5)).await?), (1, None));

    let names = grid.lex_sorted_set("names");
    names.extend(["ada", "bob", "bobby", "cy"].map(|name| (name, 0.0))).await?;
    assert_eq!(names.range_by_name("b".."c").rev().await?, ["bobby", "bob"]);
    assert_eq!(names.iter_matching("?o?").all::<Vec<_>>().await?, [("bob".into(), 0.0)]);
    assert_eq!((names.remove_range_by_name(..="bob").await?, names.count_by_name(..).await?), (2, 2));
    geo(grid).await
}

async fn geo(grid: &Grid) -> Result<()> {
    let (cities, found) = (grid.geo::<String>("{geo}"), grid.geo::<String>("{geo}:found"));
    let (palermo, catania) = (GeoPosition::new(13.361389, 38.115556), GeoPosition::new(15.087269, 37.502669));
    assert!(!cities.insert_if_present("Palermo", catania).await? && cities.insert("Palermo", catania).await?);
    assert_eq!(cities.extend([("Palermo", palermo), ("Catania", catania)]).await?, 1);
    assert!(!cities.insert_if_absent("Palermo", catania).await?);
    assert!((cities.position("Palermo").await?.unwrap().latitude - palermo.latitude).abs() < 1e-5);
    assert_eq!(cities.position("Rome").await?, None);
    assert_eq!(cities.geohashes(["Palermo", "Rome"]).await?, [Some("sqc8b49rny0".into()), None]);
    assert_eq!(cities.distance("Palermo", "Catania", GeoUnit::Kilometers).await?, Some(166.2742));

    let names = |found: Vec<GeoMatch<String>>| Vec::from_iter(found.into_iter().map(|it| it.member));
    let circle = GeoShape::Circle(200.0, GeoUnit::Kilometers);
    assert_eq!(names(cities.search(catania, circle).await?), ["Catania", "Palermo"]);
    assert_eq!(names(cities.search_around("Catania", circle).rev().limit(1).await?), ["Palermo"]);
    assert_eq!(cities.search(catania, circle).limit_to_any(1).await?.len(), 1);
    assert_eq!(cities.search(palermo, GeoShape::Rectangle(9.0, 9.0, GeoUnit::Miles)).store(&found).await?, 1);
    assert!(found.remove("Palermo").await?);
    cities.search_around("Palermo", circle).store_distances(&found.members()).await?;
    assert_eq!(found.members().score("Catania").await?.map(f64::round), Some(166.0));
    Ok(())
}

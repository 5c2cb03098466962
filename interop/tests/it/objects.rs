//! Each of Redisson's objects, used from both sides with Java's default codec.

use redgrid::Result;
use redgrid::objects::{EntryEvent, Eviction, LocalCachedMap};
use redgrid::prelude::*;
use redgrid_interop::{Generation, Java, Jvm, Target};
use redgrid_testkit::{Cluster, Server, eventually, in_time};

/// Runs `test` with each generation of Redisson, on an empty server.
fn with_java(test: fn(&Grid, &Java) -> Result<()>) -> Result<()> {
    Generation::ALL.into_iter().try_for_each(|generation| {
        let server = Server::start();
        test(&connect(Config::from_url(&server.url())?)?, &java(generation, &server))
    })
}

fn connect(config: Config) -> Result<Grid> {
    Ok(Grid::connect(config.timeout(secs(30))).block()?.with_codec(Codec::kryo5()))
}

fn java(generation: Generation, target: impl Into<Target>) -> Java {
    let java = Jvm::shared(generation).scope();
    java.connect_redisson(target);
    java
}

fn bloom_filter(grid: &Grid, java: &Java) -> Result<()> {
    let (ours, theirs) = (grid.bloom_filter::<String>("ours"), grid.bloom_filter::<String>("theirs"));
    ours.try_init(55_000_000, 0.03).block()?;
    java.run("#redisson.getBloomFilter('theirs').tryInit(1000, 0.0001)");
    assert_eq!(theirs.settings().block()?.map(|it| (it.bits, it.hashes, it.rate)), Some((19170, 13, 0.0001)));
    for (filter, name) in [(ours, "ours"), (theirs, "theirs")] {
        java.run(format!("{{#filter = #redisson.getBloomFilter('{name}'), #filter.add('java')}}"));
        assert_eq!(filter.insert_many(["java", "rust"]).block()?, 1);
        assert_eq!(
            java.get::<[bool; 2]>("{#filter.contains('rust'), #filter.contains('go')}"),
            [true, false]
        );
        assert_eq!((java.get::<u64>("#filter.count()"), filter.estimated_len().block()?), (2, 2));
    }
    Ok(())
}

fn multimaps(grid: &Grid, java: &Java) -> Result<()> {
    for (multimap, kind) in
        [(grid.set_multimap::<String, i32>("mm"), "Set"), (grid.list_multimap("mm"), "List")]
    {
        java.run(format!("{{#map = #redisson.get{kind}Multimap('mm'), #map.put('a', 1), #map.put('b', 2)}}"));
        assert_eq!(multimap.get("a").block()?, [1]);
        grid.pipeline((multimap.remove("b", &2), multimap.insert("c", &3))).block()?;
        assert_eq!(
            java.get::<(Vec<i32>, u32, u32)>("{#map.getAll('c'), #map.keySize(), #map.size()}"),
            (vec![3], 2, 2)
        );
        java.run("#map.delete()");
        assert!(!multimap.contains_key("c").block()?);
    }
    Ok(())
}

fn ordered(grid: &Grid, java: &Java) -> Result<()> {
    let set = grid.ordered_set::<String>("set");
    java.set("texts", ["\u{ff21}", "b", "😀"]);
    java.run("{#set = #redisson.getSortedSet('set'), #set.add(#texts[0]), #set.add(#texts[1])}");
    assert!(set.insert("😀").block()? && set.insert("a").block()? && !set.insert("b").block()?);
    assert_eq!(java.get::<[bool; 2]>("{#set.add(#texts[2]), #set.add('c')}"), [false, true]);
    assert_eq!(set.get_all().block()?, ["a", "b", "c", "😀", "\u{ff21}"]);

    let queue = grid.priority_queue::<i32>("queue");
    java.set("numbers", (0..100).map(|n| n * 37 % 100 * 2).collect::<Vec<_>>());
    let adding = java.start("{#queue = #redisson.getPriorityQueue('queue'), #numbers.![#queue.add(#this)]}");
    (0..100).try_for_each(|n| queue.push(&(n * 53 % 100 * 2 + 1)).block())?;
    adding.wait();
    assert_eq!((queue.take().block()?, java.get::<i32>("#queue.poll()")), (0, 1));
    assert_eq!(queue.get_all().block()?, (2..200).collect::<Vec<_>>());
    Ok(())
}

fn delayed_queue(grid: &Grid, java: &Java) -> Result<()> {
    // The Rust handle is gone before its element is due, so only Java can move it.
    java.run("{#ready = #redisson.getBlockingQueue('due'), #delayed = #redisson.getDelayedQueue(#ready)}");
    java.run("#delayed.offer('later', 1L, T(TimeUnit).HOURS)");
    let push = grid.delayed_queue::<String>("due").push("from rust", millis(100));
    push.block()?;
    assert_eq!(java.get::<String>("#ready.take()"), "from rust");

    java.run("{#delayed.destroy(), #delayed.offer('from java', 100L, T(TimeUnit).MILLISECONDS)}");
    let queue = grid.delayed_queue::<String>("due");
    assert_eq!(in_time("the element", queue.take()).block()?, "from java");
    assert!(queue.push("last", mins(9)).block().is_ok() && queue.cancel("later").block()?);
    assert_eq!(java.get::<Vec<String>>("#delayed.readAll()"), ["last"]);
    Ok(())
}

fn bounded_queue(grid: &Grid, java: &Java) -> Result<()> {
    let queue = grid.bounded_queue::<i32>("bounded");
    queue.try_set_capacity(1).block()?;
    java.run("{#queue = #redisson.getBoundedBlockingQueue('bounded'), #queue.put(1)}");
    assert!(!queue.try_push(&9).block()?);
    let putting = java.start("{2, 3, 4}.![#queue.put(#this)]");
    (1..4).for_each(|n| assert_eq!(in_time("an element", queue.take()).block().unwrap(), n));
    putting.wait();

    let taking = java.start_get::<Vec<i32>>("{1, 2, 3}.![#queue.take()]");
    (5..8).try_for_each(|n| in_time("room", queue.push(&n)).block())?;
    assert_eq!((taking.wait(), java.get::<u32>("#queue.remainingCapacity()")), (vec![4, 5, 6], 0));
    Ok(())
}

fn ring_buffer_and_ids(grid: &Grid, java: &Java) -> Result<()> {
    let ring = grid.ring_buffer::<i32>("ring");
    java.run("{#ring = #redisson.getRingBuffer('ring'), #ring.trySetCapacity(2), #ring.add(1)}");
    ring.extend(&[2, 3]).block()?;
    assert_eq!(java.get::<Vec<i32>>("#ring.readAll()"), [2, 3]);
    ring.set_capacity(3).block()?;
    java.run("{#ring.add(4), #ring.add(5)}");
    assert_eq!(ring.get_all().block()?, [3, 4, 5]);

    let ids = grid.id_generator("ids");
    ids.try_init(100, 10).block()?;
    assert_eq!(ids.next_id().block()?, 100);
    assert_eq!(java.get::<i64>("#redisson.getIdGenerator('ids').nextId()"), 110);
    assert_eq!(grid.id_generator("ids").next_id().block()?, 120);
    Ok(())
}

fn map_cache(grid: &Grid, java: &Java) -> Result<()> {
    let cache = grid.map_cache::<String, i32>("cache");
    let mut events = cache.events().block()?;
    java.run("#cache = #redisson.getMapCache('cache')");
    java.run("#cache.put('java', 1, 9L, T(TimeUnit).MINUTES, 5L, T(TimeUnit).MINUTES)");
    assert!(cache.time_to_live_of("java").block()?.is_some_and(|left| left > mins(4) && left < mins(6)));
    assert_eq!(cache.get("java").block()?, Some(1));
    java.run("{#cache.put('java', 2), #cache.remove('java')}");
    let key = || String::from("java");
    let updated = EntryEvent::Updated { key: key(), value: 2, old: 1 };
    for expected in [EntryEvent::Created(key(), 1), updated, EntryEvent::Removed(key(), 2)] {
        let event = in_time("an event", events.next()).block().and_then(TopicEvent::into_message);
        assert_eq!(event.map(|message| message.value), Some(expected));
    }

    java.run("#heard = new LinkedBlockingQueue()");
    for kind in ["Created", "Updated", "Expired"] {
        let body = "#heard.add({#args[0].type.name(), #args[0].key, #args[0].value})";
        java.run(format!(
            "#cache.addListener(lambda(T(org.redisson.api.map.event.Entry{kind}Listener), '{body}'))"
        ));
    }
    let heard = |kind: &str, value| {
        assert_eq!(java.get::<(String, String, i32)>("#heard.take()"), (kind.into(), "rust".into(), value))
    };
    cache.insert("rust", &3).ttl(mins(9)).max_idle(mins(5)).block()?;
    heard("CREATED", 3);
    assert_eq!(java.get::<i32>("#cache.get('rust')"), 3);
    assert!((240_000..360_000).contains(&java.get::<i64>("#cache.remainTimeToLive('rust')")));
    cache.insert("rust", &4).ttl(millis(500)).block()?;
    heard("UPDATED", 4);
    heard("EXPIRED", 4);

    cache.set_max_size(2, Eviction::Lru).block()?;
    grid.pipeline((cache.insert("a", &1), cache.insert("b", &2))).block()?;
    java.run("#cache.put('c', 3)");
    assert_eq!(cache.get_many(["a", "b", "c"]).block()?, [None, Some(2), Some(3)]);
    Ok(())
}

fn local_cached_map(grid: &Grid, java: &Java) -> Result<()> {
    for strategy in ["INVALIDATE", "UPDATE"] {
        let map: LocalCachedMap<String, i32> = grid.local_cached_map(strategy, 9);
        let comes_to_read = |value| eventually("Java's write", || map.get("k").block().unwrap() == value);
        let java_comes_to_read =
            |value| eventually("Rust's write", || java.get::<Option<i32>>("#map.get('k')") == value);
        let options = format!(
            "T(org.redisson.api.options.LocalCachedMapOptions).name('{strategy}').syncStrategy('{strategy}')"
        );
        java.run(format!("#map = #redisson.getLocalCachedMap({options})"));
        comes_to_read(None);
        java.run("#map.put('k', 1)");
        comes_to_read(Some(1));
        assert_eq!(java.get::<u32>("#map.cachedKeySet().size()"), 1);
        map.insert("k", &2).block()?;
        java_comes_to_read(Some(2));
        map.delete().block()?;
        java_comes_to_read(None);

        // Java waits for every copy to answer both of these: for 40 seconds, and until the commit times out.
        comes_to_read(None);
        grid.map::<String, i32>(strategy).insert("k", &3).block()?;
        java.run("#map.clearLocalCacheAsync().toCompletableFuture().get(30L, T(TimeUnit).SECONDS)");
        assert_eq!(map.get("k").block()?, Some(3));
        java.run("#options = T(TransactionOptions).defaults().timeout(1L, T(TimeUnit).MINUTES)");
        java.run(
            "#transaction = #redisson.createTransaction(#options.responseTimeout(20L, T(TimeUnit).SECONDS))",
        );
        java.run("{#transaction.getLocalCachedMap(#map).put('k', 4), #transaction.commit()}");
        comes_to_read(Some(4));
    }
    Ok(())
}

macro_rules! tests {
    ($($object:ident),+) => {
        mod on_one_server {
            $(#[test]
            fn $object() -> redgrid::Result<()> {
                super::with_java(super::$object)
            })+
        }

        /// Here most channels are sharded.
        #[test]
        fn all_in_a_cluster() -> Result<()> {
            let cluster = Cluster::start();
            let grid = connect(Config::default().cluster(cluster.addrs().iter().map(ToString::to_string)))?;
            let java = java(Generation::Current, &cluster);
            $($object(&grid, &java)?;)+
            Ok(())
        }
    };
}
tests!(
    bloom_filter,
    multimaps,
    ordered,
    delayed_queue,
    bounded_queue,
    ring_buffer_and_ids,
    map_cache,
    local_cached_map
);

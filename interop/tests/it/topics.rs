//! Messages in both directions.

use redgrid::messaging::{Message, Subscription};
use redgrid::prelude::*;
use redgrid_interop::{Generation, Java};
use redgrid_testkit::{eventually_async, in_time};

use crate::codecs::{self, start_spring};
use crate::support::*;

on_both_generations!(redisson_and_rust_hear_each_other, spring_and_rust_hear_each_other);

async fn next(subscription: &mut Subscription<String>) -> Message<String> {
    match in_time("a message comes", subscription.next()).await.unwrap() {
        TopicEvent::Message(message) => message,
        other => panic!("{other:?}"),
    }
}

async fn redisson_and_rust_hear_each_other(generation: Generation) {
    let (server, Sides { java, grid }) = start(generation).await;
    let has_shards = server.version().at_least(7, 0);
    for pair in codecs::of_redisson(generation).into_iter().filter(|pair| pair.carries.starts_with("text")) {
        println!("with {}", pair.java);
        java.run(format!("#codec = {}", pair.java));
        with_redisson(&java, &grid.with_codec(pair.rust), has_shards).await;
    }
}

/// `#codec` is the counterpart of the grid's codec.
pub async fn with_redisson(java: &Java, grid: &Grid, has_shards: bool) {
    java.run("#heard = new LinkedBlockingQueue()");
    let kinds = [("Topic", grid.topic::<String>("news")), ("ShardedTopic", grid.sharded_topic("news"))];
    for (kind, topic) in &kinds[..1 + usize::from(has_shards)] {
        java.run(format!("#topic = #redisson.get{kind}('news', #codec)"));
        java.run("#topic.addListener(T(String), lambda(T(MessageListener), '#heard.add(#args[1])'))");
        topic.publish("rüst").await.unwrap();
        assert_eq!(java.get::<String>("#heard.take()"), "rüst", "{kind}");

        let mut subscription = topic.subscribe().await.unwrap();
        java.run("#topic.publish('jäva')");
        // In a cluster, the first message may still have been on its way to this subscriber's node.
        while next(&mut subscription).await.value != "jäva" {}
        assert_eq!(java.get::<String>("#heard.take()"), "jäva", "{kind}");
        java.run("#topic.removeAllListeners()");
    }

    let mut subscription = grid.pattern_topic::<String>("sport.*").subscribe().await.unwrap();
    java.run("#pattern = #redisson.getPatternTopic('sport.*', #codec)");
    java.run("#pattern.addListener(T(String), lambda(T(PatternMessageListener), '#heard.add(#args)'))");
    java.run("#redisson.getTopic('sport.golf', #codec).publish('jäva')");
    let message = next(&mut subscription).await;
    assert_eq!([&*message.channel(), &message.value], ["sport.golf", "jäva"]);
    java.run("#heard.take()");
    grid.topic::<String>("sport.polo").publish("rüst").await.unwrap();
    assert_eq!(java.get::<[String; 3]>("#heard.take()"), ["sport.*", "sport.polo", "rüst"]);
    java.run("#pattern.removeAllListeners()");
}

async fn spring_and_rust_hear_each_other(generation: Generation) {
    const LISTENER: &str = "T(org.springframework.data.redis.connection.MessageListener)";
    let (server, java, grid) = start_spring(generation).await;
    java.run("{#heard = new LinkedBlockingQueue(), #container = new RedisMessageListenerContainer()}");
    java.run("{#container.setConnectionFactory(#spring), #container.setMaxSubscriptionRegistrationWaitingTime(60000)}");
    let topics = "{new ChannelTopic('news'), new PatternTopic('sport.*')}";
    java.run(format!("#container.addMessageListener(lambda({LISTENER}, '#heard.add(#args[0])'), {topics})"));
    java.run("{#container.afterPropertiesSet(), #container.start(), onClose('#container.destroy()')}");
    eventually_async("Spring listens", async || {
        server.cli(["PUBSUB", "NUMPAT"]) == "1" && server.cli(["PUBSUB", "CHANNELS"]) == "news"
    })
    .await;

    let pairs = codecs::of_spring(generation).into_iter().filter(codecs::Pair::suits_members);
    let mut templates: Vec<_> = pairs.map(|pair| (pair.java, pair.rust)).collect();
    // Its key serializer does not apply to channels.
    templates.push(("T(RedisSerializer).java()", redgrid::codec::Codecs::spring_redis_template()));
    for (serializer, codecs) in templates {
        let grid = grid.with_codec(codecs);
        java.run(format!("{{#values = {serializer}, #template = template(#spring, #values, #values)}}"));
        for channel in ["news", "sport.golf"] {
            let topic = grid.topic::<String>(channel);
            topic.publish("rüst").await.unwrap();
            assert_eq!(java.get::<String>("#values.deserialize(#heard.take().body)"), "rüst", "{serializer}");
            let mut subscription = topic.subscribe().await.unwrap();
            java.run(format!("{{#template.convertAndSend('{channel}', 'jäva'), #heard.take()}}"));
            assert_eq!(next(&mut subscription).await.value, "jäva", "{serializer}");
        }
    }
}

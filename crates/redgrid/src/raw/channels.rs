use super::declare::commands;
use super::words::{One, many, since};
use crate::Call;

commands! {
    /// Sends a message, and returns how many of one node's subscribers got it.
    fn publish(channel, message) -> Call<u64> = PUBLISH(One(channel), One(message));
    /// Sends a message on a sharded channel, and returns how many subscribers got it (Redis 7).
    fn spublish(channel, message) -> Call<u64> = SPUBLISH(One(channel), One(message));
    /// The channels that match a glob pattern and have subscribers on one node.
    fn pubsub_channels<T>(pattern) -> Call<Vec<T>> = PUBSUB("CHANNELS", One(pattern));
    /// How many patterns are subscribed to on one node.
    fn pubsub_numpat() -> Call<u64> = PUBSUB("NUMPAT");
    /// How many subscribers each channel has on one node.
    fn pubsub_numsub<T>(channels) -> Call<Vec<(T, u64)>> = PUBSUB("NUMSUB", many(channels));
    /// As [`pubsub_channels`](Self::pubsub_channels), for sharded channels (Redis 7).
    fn pubsub_shardchannels<T>(pattern) -> Call<Vec<T>> = PUBSUB("SHARDCHANNELS", One(pattern), since(7, 0));
    /// As [`pubsub_numsub`](Self::pubsub_numsub), for sharded channels (Redis 7).
    fn pubsub_shardnumsub<T>(channels) -> Call<Vec<(T, u64)>> = PUBSUB("SHARDNUMSUB", many(channels), since(7, 0));
}

package redgrid.bench;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** Lettuce: one shared connection on the native transport, with no timer per command and no decoding. */
final class LettucePeer implements Contender {
    private final RedisAsyncCommands<byte[], byte[]> redis;

    LettucePeer(String address) {
        var client = RedisClient.create("redis://" + address);
        var noTimeouts = TimeoutOptions.builder().timeoutCommands(false).build();
        // Lettuce writes one command at a time, so Nagle's algorithm does its batching.
        var nagle = SocketOptions.builder().tcpNoDelay(false).build();
        client.setOptions(ClientOptions.builder().socketOptions(nagle).timeoutOptions(noTimeouts).build());
        redis = client.connect(ByteArrayCodec.INSTANCE).async();
    }

    @Override
    public Supplier<CompletionStage<?>> operation(String work, Caller me) {
        byte[] key = me.key.getBytes(StandardCharsets.US_ASCII);
        return switch (work) {
            case "get" -> () -> redis.get(key).thenAccept(me::checkValue);
            case "set" -> () -> redis.set(key, me.value);
            case "range" -> () -> redis.lrange(key, 0, -1).thenAccept(me::checkElements);
            default -> throw Contender.unsupported(work);
        };
    }
}

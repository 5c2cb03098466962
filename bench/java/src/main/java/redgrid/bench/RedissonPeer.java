package redgrid.bench;

import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.redisson.Redisson;
import org.redisson.api.RBucket;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.LongCodec;
import org.redisson.config.Config;
import org.redisson.config.TransportMode;

/** Redisson's RLock with its watchdog, on the native transport. A second address is a replica that confirms. */
final class RedissonPeer implements Contender {
    private final RedissonClient redisson;

    RedissonPeer(String[] addresses) {
        // Zero means two threads for each core, where the default is 32 on any machine.
        var config = new Config().setTransportMode(TransportMode.EPOLL).setNettyThreads(0);
        if (addresses.length == 1) {
            config.useSingleServer().setAddress("redis://" + addresses[0]);
        } else {
            config.useMasterSlaveServers()
                    .setMasterAddress("redis://" + addresses[0])
                    .addSlaveAddress("redis://" + addresses[1]);
        }
        redisson = Redisson.create(config);
    }

    // A caller's number stands in for the thread id that makes it a distinct owner.
    @Override
    public Supplier<CompletionStage<?>> operation(String work, Caller me) {
        switch (work) {
            case "lock" -> {
                RLock lock = redisson.getLock(me.key);
                return () -> lock.lockAsync(me.number).thenCompose(held -> lock.unlockAsync(me.number));
            }
            case "hot-lock" -> {
                RLock lock = redisson.getLock("hot:lock");
                RBucket<Long> counter = redisson.getBucket("hot:counter", LongCodec.INSTANCE);
                return () -> lock.lockAsync(me.number)
                        .thenCompose(held -> counter.getAsync())
                        .thenCompose(count -> counter.setAsync(count + 1))
                        .thenCompose(written -> lock.unlockAsync(me.number));
            }
            default -> throw Contender.unsupported(work);
        }
    }
}

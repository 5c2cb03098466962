package redgrid.bench;

import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.redisson.Redisson;
import org.redisson.api.RBucket;
import org.redisson.api.RLocalCachedMap;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.api.options.LocalCachedMapOptions;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.client.codec.Codec;
import org.redisson.client.codec.LongCodec;
import org.redisson.client.codec.StringCodec;
import org.redisson.codec.CompositeCodec;
import org.redisson.config.Config;
import org.redisson.config.TransportMode;

/** Redisson, with its watchdog, on the native transport. A second address is a replica that confirms. */
final class RedissonPeer implements Contender {
    private static final String HOT_LOCK = "hot:lock";
    private static final String OBJECT = "object";
    private static final Codec TEXT_TO_BYTES =
            new CompositeCodec(StringCodec.INSTANCE, ByteArrayCodec.INSTANCE, ByteArrayCodec.INSTANCE);
    private static final int WRITE_EVERY = 10;

    private final RedissonClient redisson;
    private RLocalCachedMap<String, byte[]> near;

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
                return adding(redisson.getLock(HOT_LOCK), me);
            }
            case "hot-fair-lock" -> {
                return adding(redisson.getFairLock(HOT_LOCK), me);
            }
            case "read-write" -> {
                var lock = redisson.getReadWriteLock(HOT_LOCK);
                var writing = adding(lock.writeLock(), me);
                RLock read = lock.readLock();
                RBucket<Long> counter = counter();
                return () -> me.operations % WRITE_EVERY == 0
                        ? writing.get()
                        : read.lockAsync(me.number)
                                .thenCompose(held -> counter.getAsync())
                                .thenCompose(count -> read.unlockAsync(me.number));
            }
            case "semaphore" -> {
                var permits = redisson.getSemaphore(HOT_LOCK);
                return () -> permits.acquireAsync().thenCompose(taken -> permits.releaseAsync());
            }
            case "expirable-semaphore" -> {
                var permits = redisson.getPermitExpirableSemaphore(HOT_LOCK);
                return () -> permits.acquireAsync(30, TimeUnit.SECONDS).thenCompose(permits::releaseAsync);
            }
            case "limit", "keyed-limit" -> {
                var limiter = redisson.getRateLimiter(work.equals("limit") ? HOT_LOCK : me.key);
                return () -> limiter.tryAcquireAsync().thenAccept(allowed -> {
                    if (!allowed) {
                        throw new IllegalStateException("a permit was refused");
                    }
                });
            }
            case "near-hit" -> {
                return nearHits(me);
            }
            case "bloom-add" -> {
                var filter = redisson.<String>getBloomFilter(OBJECT, StringCodec.INSTANCE);
                return () -> filter.addAsync(me.key + ":" + me.operations);
            }
            case "map-cache-get" -> {
                var cache = redisson.<String, byte[]>getMapCache(OBJECT, TEXT_TO_BYTES);
                return () -> cache.getAsync(me.key).thenAccept(me::checkValue);
            }
            case "multimap-put" -> {
                var multimap = redisson.<String, byte[]>getListMultimap(OBJECT, TEXT_TO_BYTES);
                return () -> multimap.putAsync(me.key, me.value);
            }
            case "delayed-push" -> {
                return delaying(me);
            }
            default -> throw Contender.unsupported(work);
        }
    }

    /** A local cached map, whose layout is its own, so the caller fills it. */
    private Supplier<CompletionStage<?>> nearHits(Caller me) {
        if (near == null) {
            var codec = new CompositeCodec(StringCodec.INSTANCE, ByteArrayCodec.INSTANCE);
            near = redisson.getLocalCachedMap(LocalCachedMapOptions.<String, byte[]>name("near")
                    .codec(codec)
                    .useObjectAsCacheKey(true));
        }
        List<String> keys = IntStream.range(0, me.elements.size()).mapToObj(i -> me.key + ":" + i).toList();
        near.putAll(IntStream.range(0, keys.size()).boxed().collect(Collectors.toMap(keys::get, me.elements::get)));
        return () -> {
            int turn = me.turn();
            return near.getAsync(keys.get(turn)).thenAccept(found -> me.checkElement(turn, found));
        };
    }

    // The open edition has no successor to its delayed queue.
    @SuppressWarnings("deprecation")
    private Supplier<CompletionStage<?>> delaying(Caller me) {
        var queue = redisson.getDelayedQueue(redisson.<byte[]>getQueue(OBJECT, ByteArrayCodec.INSTANCE));
        return () -> queue.offerAsync(me.value, 1, TimeUnit.HOURS);
    }

    private RBucket<Long> counter() {
        return redisson.getBucket("hot:counter", LongCodec.INSTANCE);
    }

    private Supplier<CompletionStage<?>> adding(RLock lock, Caller me) {
        RBucket<Long> counter = counter();
        return () -> lock.lockAsync(me.number)
                .thenCompose(held -> counter.getAsync())
                .thenCompose(count -> counter.setAsync(count + 1))
                .thenCompose(written -> lock.unlockAsync(me.number));
    }
}

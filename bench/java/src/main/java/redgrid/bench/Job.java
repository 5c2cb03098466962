package redgrid.bench;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

/** One timed window of one kind of work. */
record Job(String work, int firstCaller, int callers, int size, int elements, int millis, int sampleEvery) {
    private static long compilingReported;

    static Job parse(String line) {
        String[] words = line.split(" ");
        int[] n = Arrays.stream(words).skip(1).mapToInt(Integer::parseInt).toArray();
        return new Job(words[0], n[0], n[1], n[2], n[3], n[4], n[5]);
    }

    /** Does the job and returns its tally line. */
    String run(Contender contender) throws InterruptedException {
        var stop = new AtomicBoolean();
        List<Caller> all =
                IntStream.range(0, callers).mapToObj(i -> new Caller(this, firstCaller + i, stop)).toList();
        long start = System.nanoTime();
        // Hits in memory never give their thread back.
        Executor starter = work.equals("near-hit") ? chain -> new Thread(chain).start() : Runnable::run;
        for (Caller me : all) {
            var operation = contender.operation(work, me);
            starter.execute(() -> me.repeat(operation));
        }
        Thread.sleep(millis);
        stop.set(true);
        CompletableFuture.allOf(all.stream().map(me -> me.finished).toArray(CompletableFuture<?>[]::new)).join();
        long elapsed = System.nanoTime() - start;

        var tally = new StringBuilder();
        tally.append(all.stream().mapToLong(me -> me.operations).sum()).append(' ').append(elapsed);
        tally.append(' ').append(compilingSinceLastTally());
        all.forEach(me -> me.latencies.build().forEach(latency -> tally.append(' ').append(latency)));
        return tally.toString();
    }

    private static long compilingSinceLastTally() {
        long before = compilingReported;
        compilingReported = ManagementFactory.getCompilationMXBean().getTotalCompilationTime() * 1_000_000;
        return compilingReported - before;
    }
}

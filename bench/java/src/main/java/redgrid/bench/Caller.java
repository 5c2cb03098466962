package redgrid.bench;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** One chain of operations, each started when the last has finished, with its data, count and timings. */
final class Caller {
    final int number;
    final String key;
    final byte[] value;
    final List<byte[]> elements;
    final CompletableFuture<Void> finished = new CompletableFuture<>();
    final LongStream.Builder latencies = LongStream.builder();
    long operations;

    private final AtomicBoolean stop;
    private final int sampleEvery;

    Caller(Job job, int number, AtomicBoolean stop) {
        this.number = number;
        this.stop = stop;
        key = "key:" + number;
        value = text(number, job.size());
        elements = IntStream.range(0, job.elements())
                .mapToObj(index -> text(number * job.elements() + index, job.size()))
                .toList();
        sampleEvery = job.sampleEvery();
    }

    private static byte[] text(int number, int size) {
        String unit = number + ".";
        return Arrays.copyOf(unit.repeat(size / unit.length() + 1).getBytes(StandardCharsets.US_ASCII), size);
    }

    void repeat(Supplier<CompletionStage<?>> operation) {
        // An operation that is already complete goes round this loop, since recursion could overflow the stack.
        while (operations == 0 || !stop.get()) {
            boolean sampled = (number + operations++) % sampleEvery == 0;
            long start = sampled ? System.nanoTime() : 0;
            var step = operation.get().toCompletableFuture();
            if (!step.isDone()) {
                step.whenComplete((reply, error) -> {
                    if (succeeded(step, sampled, start)) {
                        repeat(operation);
                    }
                });
                return;
            }
            if (!succeeded(step, sampled, start)) {
                return;
            }
        }
        finished.complete(null);
    }

    private boolean succeeded(CompletableFuture<?> step, boolean sampled, long start) {
        if (sampled) {
            latencies.add(System.nanoTime() - start);
        }
        if (step.isCompletedExceptionally()) {
            step.whenComplete((reply, error) -> finished.completeExceptionally(error));
            return false;
        }
        return true;
    }

    void checkValue(byte[] found) {
        check(Arrays.equals(found, value));
    }

    int turn() {
        return (int) (operations % elements.size());
    }

    void checkElement(int index, byte[] found) {
        check(Arrays.equals(found, elements.get(index)));
    }

    void checkElements(List<byte[]> found) {
        check(found.size() == elements.size());
        for (int index = 0; index < found.size(); index++) {
            checkElement(index, found.get(index));
        }
    }

    private void check(boolean right) {
        if (!right) {
            throw new IllegalStateException("wrong reply for " + key);
        }
    }
}

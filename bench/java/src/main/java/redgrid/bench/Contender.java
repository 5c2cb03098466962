package redgrid.bench;

import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** A client library under test, through its asynchronous API, so that a caller costs no thread. */
interface Contender {
    /** The operation that one caller repeats. */
    Supplier<CompletionStage<?>> operation(String work, Caller me);

    static IllegalArgumentException unsupported(String work) {
        return new IllegalArgumentException("this contender has no `" + work + "` work");
    }
}

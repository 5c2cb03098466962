package redgrid.interop;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/** Evaluates the expressions that arrive on standard input, one JSON request a line, until it closes. */
public final class Peer {
    /** {@code op} is run, get, set (where {@code code} names the variable) or close. */
    record Request(long id, long scope, long thread, String op, String code, Object value) {}

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final PrintStream REPLIES = new PrintStream(System.out, true, UTF_8);

    private Peer() {}

    public static void main(String[] args) {
        System.setOut(System.err);
        try {
            serve(new BufferedReader(new InputStreamReader(System.in, UTF_8)));
        } catch (IOException | RuntimeException | LinkageError e) {
            e.printStackTrace();
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    private static void serve(BufferedReader requests) throws IOException {
        Map<Long, Scope> scopes = new HashMap<>();
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            Request request = JSON.readValue(line, Request.class);
            Scope scope = scopes.computeIfAbsent(request.scope(), id -> new Scope());
            if (request.op().equals("close")) {
                scopes.remove(request.scope());
                new Thread(answering(request, scope::close)).start();
            } else {
                scope.thread(request.thread()).execute(answering(request, () -> perform(scope, request)));
            }
        }
    }

    private static Object perform(Scope scope, Request request) {
        switch (request.op()) {
            case "get" -> {
                return plain(scope.evaluate(request.code()));
            }
            case "run" -> scope.evaluate(request.code());
            case "set" -> scope.set(request.code(), request.value());
            default -> throw new IllegalArgumentException(request.op());
        }
        return null;
    }

    private static Runnable answering(Request request, Callable<Object> work) {
        return () -> {
            try {
                reply(request, Collections.singletonMap("Ok", work.call()));
            } catch (Exception | LinkageError e) {
                StringWriter trace = new StringWriter();
                e.printStackTrace(new PrintWriter(trace));
                reply(request, Map.of("Err", trace.toString()));
            }
        };
    }

    private static void reply(Request request, Map<String, Object> result) {
        try {
            REPLIES.println(JSON.writeValueAsString(List.of(request.id(), result)));
        } catch (JsonProcessingException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A value in JSON's terms. Bytes are unsigned, and what JSON has no form for becomes its text. */
    private static Object plain(Object value) {
        if (value == null || value instanceof Boolean || value instanceof Number) {
            return value;
        }
        if (value instanceof byte[] bytes) {
            return IntStream.range(0, bytes.length).map(i -> bytes[i] & 0xff).toArray();
        }
        if (value.getClass().isArray()) {
            return IntStream.range(0, Array.getLength(value)).mapToObj(i -> plain(Array.get(value, i))).toList();
        }
        if (value instanceof Map<?, ?> map) {
            Map<String, Object> entries = new LinkedHashMap<>();
            map.forEach((key, item) -> entries.put(String.valueOf(key), plain(item)));
            return entries;
        }
        if (value instanceof Iterable<?> iterable) {
            List<Object> items = new ArrayList<>();
            iterable.forEach(item -> items.add(plain(item)));
            return items;
        }
        return value.toString();
    }
}

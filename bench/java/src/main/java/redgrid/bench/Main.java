package redgrid.bench;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/**
 * The Java peers: {@code Main CONTENDER TOPOLOGY ADDRESSES}. The lines that it exchanges with the harness are
 * described in bench/worker.
 */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        // The clients' threads would keep the JVM alive after main.
        try {
            serve(connect(args[0], args[1], args[2].split(",")));
            System.exit(0);
        } catch (Exception error) {
            error.printStackTrace();
            System.exit(1);
        }
    }

    private static Contender connect(String name, String topology, String[] addresses) {
        return switch (name + " " + topology) {
            case "lettuce single" -> new LettucePeer(addresses[0]);
            case "redisson single", "redisson replicated" -> new RedissonPeer(addresses);
            default -> throw new IllegalArgumentException("there is no " + name + " peer for " + topology);
        };
    }

    private static void serve(Contender contender) throws Exception {
        System.out.println("ready");
        var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = lines.readLine()) != null; ) {
            System.out.println(Job.parse(line).run(contender));
        }
    }
}

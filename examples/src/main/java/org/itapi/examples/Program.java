package org.itapi.examples;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.itapi.ConnectionRequest;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;

/** What the larger examples share: arguments that start with ROLE ADAPTER HOST PORT, errors, and connecting. */
final class Program {
    static final Duration TIMEOUT = Duration.ofMinutes(1);
    static final Duration FOREVER = Duration.ofDays(10_000);

    /** One side of an example. */
    interface Role {
        void run(InterfaceAdapter adapter, InetSocketAddress address, List<String> rest)
                throws IOException, InterruptedException, ExecutionException;
    }

    private Program() {}

    static void run(String[] args, String usage, Map<String, Role> roles) {
        Role role = args.length < 4 ? null : roles.get(args[0]);
        try {
            require(role != null);
            var address = new InetSocketAddress(args[2], Integer.parseInt(args[3]));
            try (var adapter = InterfaceAdapter.open(args[1])) {
                Objects.requireNonNull(role).run(adapter, address, List.of(args).subList(4, args.length));
            }
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\nUsage:\n" + usage);
            System.exit(2);
        } catch (ItException | IOException | InterruptedException | ExecutionException e) {
            System.err.println("\nFailed: " + (e instanceof ItException ? e.getMessage() : e));
            System.exit(1);
        }
    }

    static void require(boolean argumentsFit) {
        if (!argumentsFit) {
            throw new IllegalArgumentException("The arguments do not fit.");
        }
    }

    static EventDispatcher<ConnectionRequest> listen(InterfaceAdapter adapter, InetSocketAddress address) {
        var requests = adapter.createRequestDispatcher(64);
        InetSocketAddress bound = adapter.listen(address, requests).address();
        System.err.println("Listening on " + bound.getAddress().getHostAddress() + ":" + bound.getPort());
        return requests;
    }
}

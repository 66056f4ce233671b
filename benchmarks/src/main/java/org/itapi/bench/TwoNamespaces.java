package org.itapi.bench;

import java.util.List;
import java.util.Map;
import org.itapi.tools.Main;

/**
 * Measures 1 MiB Writes over a virtual Ethernet link. It runs in a network namespace of its own, and gives its server
 * another. Arguments: {@code SECONDS CPU CPU}, and options for both sides.
 */
final class TwoNamespaces {
    private static final int PORT = 7175;

    private TwoNamespaces() {}

    public static void main(String[] arguments) {
        List<String> both =
                Program.join(List.of("--adapter=iwarp"), List.of(arguments).subList(3, arguments.length));
        List<String> serve = perf(both, "--server", "-a=0.0.0.0", "-p=" + PORT, "--cpus=" + arguments[2]);
        try (var server = new Program(Map.of(), Program.join(List.of("unshare", "--net"), serve))) {
            server.awaitPort(PORT);
            String there = "nsenter --net --target " + server.pid() + " ";
            for (String command : List.of(
                    "ip link add near mtu 1500 type veth peer name far mtu 1500 netns " + server.pid(),
                    "ip address add 10.99.0.1/24 dev near",
                    "ip link set near up",
                    there + "ip address add 10.99.0.2/24 dev far",
                    there + "ip link set far up")) {
                Program.run(Map.of(), List.of(command.split(" ", -1)));
            }
            System.out.print(Program.run(
                    Map.of(),
                    perf(
                            both,
                            "write-bw",
                            "--connect=10.99.0.2:" + PORT,
                            "--seconds=" + arguments[0],
                            "--cpus=" + arguments[1],
                            "--json")));
        }
    }

    private static List<String> perf(List<String> both, String... own) {
        return Program.join(Program.java(List.of(), Main.class, "perf"), Program.join(List.of(own), both));
    }
}

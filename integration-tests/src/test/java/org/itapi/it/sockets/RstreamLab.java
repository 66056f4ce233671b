package org.itapi.it.sockets;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.itapi.it.lab.LabRun;
import org.junit.jupiter.api.Test;

/** Sockets against rdma-core's {@code rstream}, in both roles. Each side checks every byte. */
class RstreamLab {
    private static final String PEER = "lab-java " + RstreamPeer.class.getName();

    /** As a server, rstream sends last, and on siw its close could drop that. */
    private static final String SHIM = "$LAB_SHARED/await-goodbye.so";

    /** @param client whether our side connects */
    private record Run(boolean client, int port, int size, int count, int iterations) {
        String argument() {
            return "%s:%d:%d:%d:%d".formatted(client ? "client" : "server", port, size, count, iterations);
        }

        String rstream(String own, String peer) {
            // It blocks, because a guest has one processor.
            String rstream = "rstream -T v -T b -p %d -S %d -C %d -I %d".formatted(port, size, count, iterations);
            String flag = "$LAB_SHARED/listens-" + port;
            String command = client
                    ? "LD_PRELOAD=$shim %s -b %s & lab-await-port %d; touch %s; wait $!"
                            .formatted(rstream, own, port, flag)
                    : "until [ -e %s ]; do sleep 0.2; done; %s -s %s".formatted(flag, rstream, peer);
            return command + "; echo \"port %d: rstream ended with $?\"\n".formatted(port);
        }
    }

    @Test
    void rstreamIsAPeerOnRoceAndFromSiw() throws Exception {
        List<Run> iwarp = runs(7100);
        List<Run> roce = runs(7200);
        List<Run> udp = runs(7300);
        String output = LabRun.guest(
                        "lab-await compiled; shim=" + SHIM + "\n" + rstreams(iwarp, "$LAB_GUEST", "$LAB_HOST")
                                + "shim=; rdma link delete siw0; rdma link add rxe1 type rxe netdev eth0\n"
                                + rstreams(udp, "$LAB_GUEST", "$LAB_HOST")
                                + PEER + " verbs:rxe0 $LAB_ROCE $LAB_ROCE " + arguments(roce) + " & java=$!\n"
                                + rstreams(roce, "$LAB_ROCE", "$LAB_ROCE") + "wait $java")
                .host("cc -shared -fPIC -o " + SHIM + " lab/await-goodbye.c -lrdmacm; lab-signal compiled\n" + PEER
                        + " iwarp $LAB_HOST $LAB_GUEST " + arguments(iwarp) + "\n" + PEER
                        + " roce $LAB_HOST $LAB_GUEST " + arguments(udp))
                .timeout(Duration.ofMinutes(4))
                .run()
                .orFail();

        assertFalse(output.contains("verification failed"), output);
        assertTrue(output.contains("rstream's last read gave 0"), output);
        for (List<Run> runs : List.of(iwarp, udp, roce)) {
            for (Run run : runs) {
                int bytes = 16 + run.size * run.count * run.iterations;
                assertTrue(
                        output.contains("port %d: itapi checked %d bytes, then -1".formatted(run.port, bytes)), output);
                assertTrue(output.contains("port %d: rstream ended with 0".formatted(run.port)), output);
            }
        }
    }

    /** More short messages than either side has credits, and more bytes than either has buffers. */
    private static List<Run> runs(int port) {
        var runs = new ArrayList<Run>();
        for (boolean client : List.of(true, false)) {
            runs.add(new Run(client, port + runs.size(), 61, 450, 2));
            runs.add(new Run(client, port + runs.size(), 300_001, 3, 2));
        }
        return runs;
    }

    private static String arguments(List<Run> runs) {
        return runs.stream().map(Run::argument).collect(Collectors.joining(" "));
    }

    private static String rstreams(List<Run> runs, String own, String peer) {
        return runs.stream().map(run -> run.rstream(own, peer)).collect(Collectors.joining());
    }
}

package org.itapi.it.roce;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import org.itapi.it.lab.LabRun;
import org.junit.jupiter.api.Test;

/** The roce adapter on the host against Linux's rxe in the guest. */
class RoceLab {
    private static final String GUEST = """
            rdma link delete siw0 2>/dev/null || true
            rdma link add rxe1 type rxe netdev eth0
            """;
    /** The port shows that the host's listener is there: it has no TCP socket. */
    private static final String HOST = """
            listening() { until [[ -n $(ss -Hlun "src $LAB_HOST:4791") ]]; do sleep 0.1; done; sleep 0.3; }
            """;

    private static void assertPrinted(String output, String start, int times) {
        assertEquals(
                times,
                output.lines().filter(line -> line.startsWith(start)).count(),
                () -> start + " in\n" + output.replaceAll("(?m)^(.{200}).*$", "$1"));
    }

    @Test
    void rpingAndOurVerbsProviderArePeersInBothRoles() throws Exception {
        String output = LabRun.guest(GUEST + """
                rping -s -a $LAB_GUEST -p 7174 -S 9000 &
                lab-await-port 7174
                lab-signal guest-listens
                wait $!
                lab-await host-listens
                rping -c -a $LAB_HOST -p 7175 -S 9000 -C 3 -V -v | cut -c -100
                lab-java org.itapi.it.roce.InteropRun verbs:rxe1 $LAB_GUEST $LAB_HOST true
                """).host(HOST + """
                ping() { lab-java org.itapi.tools.Main ping --adapter roce "$@"; }
                lab-await guest-listens
                ping -c -a $LAB_GUEST -p 7174 -S 9000 -C 3 -V -v | cut -c -100
                ping -s -a $LAB_HOST -p 7175 &
                listening
                lab-signal host-listens
                wait $!
                lab-java org.itapi.it.roce.InteropRun roce $LAB_HOST $LAB_GUEST false
                """).run().orFail();
        assertPrinted(output, "ping data: rdma-ping-2: ", 2);
        assertPrinted(output, "roce: both roles work", 1);
        assertPrinted(output, "verbs:rxe1: both roles work", 1);
    }

    @Test
    void flushAndAtomicWriteWorkAgainstLinux612() throws Exception {
        Path peer = LabRun.scratch().resolve("placement-peer");
        String output = LabRun.guest(GUEST + """
                lab-await compiled
                '%s' $LAB_GUEST 7176 &
                lab-await-port 7176
                lab-signal guest-listens
                wait $!
                """.formatted(peer))
                .host("""
                cc -o '%s' lab/placement-peer.c -lrdmacm -libverbs
                lab-signal compiled
                lab-await guest-listens
                lab-java org.itapi.it.roce.PlacementRun $LAB_GUEST 7176
                """.formatted(peer))
                .newerKernel()
                .run()
                .orFail();
        assertPrinted(output, "roce: flush and atomic write work", 1);
        assertPrinted(output, "rxe: own atomic write: success; got 0102030405060708 and 'flushed'", 1);
    }
}

package org.itapi.it.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The verbs provider against other stacks. In a ping the server Reads and Writes, both sides Send, and the client checks. */
class VerbsInteropLab {
    private static final String PING = "ping() { lab-java org.itapi.tools.Main ping \"$@\"; }\n";

    private static void assertBothClientsFinished(String output) {
        assertEquals(
                2,
                output.lines()
                        .filter(line -> line.startsWith("ping data: rdma-ping-2: "))
                        .count(),
                () -> output.replaceAll("(?m)^(.{200}).*$", "$1"));
    }

    @ParameterizedTest
    @EnumSource
    void pingsRpingInBothRoles(LabDevice device) throws Exception {
        assertBothClientsFinished(
                LabRun.guest(PING + device.variables() + """
                        rping -s -a $address -p 7174 -S 9000 &
                        lab-await-port 7174
                        ping -c -a $address -p 7174 -S 9000 -C 3 -V -v --pause 200 --adapter $adapter
                        wait $!
                        ping -s -a $address -p 7175 --adapter $adapter &
                        lab-await-port 7175
                        rping -c -a $address -p 7175 -S 9000 -C 3 -V -v
                        wait $!
                        """).run().orFail());
    }

    @Test
    void siwAndOurIwarpAdapterPingEachOther() throws Exception {
        assertBothClientsFinished(
                LabRun.guest(PING + """
                        ping -s -a $LAB_GUEST -p 7174 --adapter verbs:siw0 &
                        lab-await-port 7174
                        lab-signal guest-listens
                        wait $!
                        lab-await host-listens
                        ping -c -a $LAB_HOST -p 7175 -S 9000 -C 3 -V -v --adapter verbs:siw0
                        """).host(PING + """
                        lab-await guest-listens
                        ping -c -a $LAB_GUEST -p 7174 -S 9000 -C 3 -V -v --pause 500 --adapter iwarp > $LAB_SHARED/client.out
                        ping -s -a $LAB_HOST -p 7175 --adapter iwarp &
                        lab-await-port 7175
                        cut -c -100 $LAB_SHARED/client.out
                        lab-signal host-listens
                        wait $!
                        """).run().orFail());
    }
}

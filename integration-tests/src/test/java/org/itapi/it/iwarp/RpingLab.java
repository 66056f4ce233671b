package org.itapi.it.iwarp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.regex.Pattern;
import org.itapi.it.lab.LabRun;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code itapi ping} on the host against the real {@code rping} on Linux's siw, in both roles. Both clients check the data. */
class RpingLab {
    private static final List<Integer> SIZES = List.of(64, 65_000);
    private static final int PINGS = 3;

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true", "false,false"})
    void pingsInBothRoles(boolean crc, boolean readyToReceive) throws Exception {
        String ping = "lab-java org.itapi.tools.Main ping --adapter iwarp -d " + (crc ? "--crc" : "--no-crc");
        var guest = new StringBuilder();
        var host = new StringBuilder();
        for (int size : SIZES) {
            int port = 7000 + 2 * SIZES.indexOf(size);
            guest.append("""
                    rping -s -a $LAB_GUEST -p %1$d -S %2$d -C %3$d -V &
                    lab-await-port %1$d; lab-signal guest-%1$d; wait $!
                    lab-await host-%4$d
                    rping -c -a $LAB_HOST -p %4$d -S %2$d -C %3$d -V -v >/tmp/pings
                    echo "rping checked $(grep -c 'ping data: rdma-ping-' /tmp/pings) of %2$d"
                    """.formatted(port, size, PINGS, port + 1));
            // siw can miss an FPDU that follows its Reply at once, hence the pause.
            host.append("""
                    lab-await guest-%1$d
                    %5$s -c -a $LAB_GUEST -p %1$d -S %2$d -C %3$d -V -v --pause 500 --rtr %6$s >$LAB_SHARED/pings
                    echo "itapi checked $(grep -c 'ping data: rdma-ping-' $LAB_SHARED/pings) of %2$d"
                    %5$s -s -a $LAB_HOST -p %4$d &
                    lab-await-port %4$d; lab-signal host-%4$d; wait $!
                    """.formatted(
                    port, size, PINGS, port + 1, ping, !readyToReceive ? "none" : size == 64 ? "write" : "read"));
        }
        String output = LabRun.guest(guest.toString())
                .host(host.toString())
                .siw("mpa_crc_required=%d peer_to_peer=%d".formatted(crc ? 1 : 0, readyToReceive ? 1 : 0))
                .run()
                .orFail();

        for (int size : SIZES) {
            for (String client : List.of("rping", "itapi")) {
                assertTrue(output.contains("%s checked %d of %d".formatted(client, PINGS, size)), output);
            }
        }
        String terms = "revision=ENHANCED crc=%b .* rtr=\\[%s".formatted(crc, readyToReceive ? "\\w" : "]");
        assertEquals(
                2L * SIZES.size(),
                Pattern.compile(terms).matcher(output).results().count(),
                output);
    }
}

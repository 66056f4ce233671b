package org.itapi.it.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The conformance kit on each real device. Its reports are left in {@code target/lab/DEVICE.json}. */
class VerbsConformanceLab {
    /** The rules that the lab's kernel makes fail, each with the check in {@code lab/driver-faults.c} that shows why. */
    private static final Map<LabDevice, Map<String, String>> DRIVER_FAULTS = Map.of(
            LabDevice.RXE,
            Map.of(
                    "LMR-5", "read_only_mapping_is_refused",
                    "RMR-4", "window_bounds_are_ignored",
                    "RMR-15", "another_connection_can_invalidate"),
            LabDevice.SIW,
            Map.of(
                    "LMR-5", "read_only_mapping_is_refused",
                    "CONNECT-18", "inbound_read_depth_is_raised",
                    "EVD-9", "solicited_send_raises_no_event"));

    private record Line(String id, String outcome, String reason) {
        static Line parse(String text) {
            String[] words = text.substring(KitRun.PREFIX.length()).split(" ", 3);
            return new Line(words[0], words[1], words[2]);
        }
    }

    @ParameterizedTest
    @EnumSource
    @Timeout(value = 40, unit = TimeUnit.MINUTES)
    void onlyTheDriversFaultsFail(LabDevice device) throws Exception {
        Map<String, String> faults = DRIVER_FAULTS.get(device);
        var checks = new ArrayList<>(faults.values());
        if (device == LabDevice.SIW) {
            checks.add("queue_pair_rights_are_ignored"); // Why it has NO_ENDPOINT_RIGHTS.
        }
        Path probe = LabRun.scratch().resolve("driver-faults-" + device.device);
        Path report = LabRun.scratch().resolve(device.device + ".json");
        String guest = device.variables()
                + """
                lab-await compiled
                # For the JVMs that the kit starts.
                export JAVA_TOOL_OPTIONS="-XX:CompileThresholdScaling=10 ${LAB_AOT_CACHE:+'-XX:AOTCache=$LAB_AOT_CACHE'}"
                '%s' $address %s
                lab-java %s %s '%s' %s
                """.formatted(
                                probe,
                                String.join(" ", checks),
                                KitRun.class.getName(),
                                device,
                                report,
                                String.join(" ", faults.keySet()));
        String host = "cc -o '%s' lab/driver-faults.c -lrdmacm -libverbs; lab-signal compiled".formatted(probe);

        String output = LabRun.guest(guest)
                .host(host)
                .timeout(Duration.ofMinutes(35))
                .run()
                .orFail();

        checks.forEach(fault ->
                assertTrue(output.contains(fault + ": present"), () -> fault + " is mended: take it off the list"));
        List<Line> lines = output.lines()
                .filter(line -> line.startsWith(KitRun.PREFIX))
                .map(Line::parse)
                .toList();
        assertTrue(lines.size() > 200, output);
        List<Line> failed =
                lines.stream().filter(line -> line.outcome().equals("FAILED")).toList();
        assertEquals(
                new TreeSet<>(faults.keySet()),
                new TreeSet<>(failed.stream().map(Line::id).toList()),
                failed::toString);
        assertEquals(
                List.of(),
                lines.stream()
                        .filter(line -> line.outcome().equals("SKIPPED") && !maySkip(device, line))
                        .toList());
    }

    private static boolean maySkip(LabDevice device, Line line) {
        if (device == LabDevice.RXE
                && (line.id().startsWith("UD-")
                        || line.reason().matches(".*lacks (ATOMICS|\\w+_WINDOWS|SHARED_\\w+).*"))) {
            return false;
        }
        // The kit words a skip that follows from the adapter's capabilities or ports so.
        return line.reason().contains("The adapter ");
    }
}

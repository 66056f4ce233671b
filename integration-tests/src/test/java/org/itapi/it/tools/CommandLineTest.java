package org.itapi.it.tools;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.itapi.AdapterInfo;
import org.itapi.InterfaceAdapter;
import org.itapi.tools.Main;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    ''                                           | Missing required subcommand
                    pref                                         | Unmatched argument
                    info --nonsense                              | Unknown option
                    ping                                         | either -s
                    ping -c -t 5                                 | Unknown option
                    ping -cvx                                    | Unknown option
                    ping -c -5                                   | Unknown option
                    ping -c -C                                   | Missing required parameter
                    ping -c -S big                               | -S must be from 23 to 65535, but is 0
                    ping -c --adapter shm --markers              | IWARP_OPTIONS
                    ping -s --adapter shm --capture x.pcap       | CAPTURE
                    ping -s --adapter iwarp --capture no/such/x  | Cannot write
                    perf send-lat --adapter shm --no-crc         | IWARP_OPTIONS
                    perf --server --adapter shm --no-crc         | IWARP_OPTIONS
                    perf send-lat --adapter shm --cpus 1022,1023 | Cannot run on CPU 1022
                    perf --server --adapter shm --cpus 0,1023    | Cannot run on CPU 1023
                    conformance --adapter shm --no-crc           | IWARP_OPTIONS
                    ping -c -S 22                                | -S must be from 23 to 65535, but is 22
                    ping -c -S 65536                             | -S must be from 23 to 65535
                    ping -c -C -1                                | -C must be from 0
                    ping -c -p 0                                 | -p must be from 1 to 65535
                    ping -c --adapter iwarp --revision 3         | --revision must be from 0 to 2
                    ping -c --adapter iwarp --revision 0 --no-crc | always has CRC
                    ping -c --adapter iwarp --rtr sned           | --rtr takes none
                    perf                                         | Name a test
                    perf send-late                               | there is no test 'send-late'
                    perf send-lat --size 0                       | not a size from 1 to 1G
                    perf send-lat --size 9999999999G             | not a size from 1 to 1G
                    perf send-lat --seconds NaN                  | --seconds must be above 0
                    perf send-lat --cpus 0,1,2                   | one or two CPU numbers
                    perf send-lat --connect nowhere              | --connect takes HOST:PORT
                    perf send-lat --server --connect 127.0.0.1:1 | not both
                    perf send-bw --batch 0                       | --batch must be from 1 to 256
                    perf atomic-lat --size 16                    | has 8 bytes
                    perf write-lat --wait block                  | cannot block
                    """)
    void wrongUsageHasStatusTwoAndSaysWhy(String commandLine, String message) {
        Run.itapi(commandLine).failed(2, message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"demo", "info", "ping -c", "perf send-lat --json"})
    void anUnknownAdapterHasStatusOneAndNamesTheRealOnes(String command) {
        Run.itapi(command + " --adapter nonesuch").failed(1, "iwarp");
    }

    @ParameterizedTest
    @ValueSource(strings = {"demo", "info", "ping", "perf"})
    void everyCommandHasHelp(String command) {
        assertTrue(Run.itapi(command + " --help").succeeded().out().contains("Usage: itapi " + command));
    }

    @Test
    void infoShowsEveryProviderWithItsLimitsAndProblems() {
        String text = Run.itapi("info").succeeded().out().replaceAll("\\s+", " ");

        for (AdapterInfo adapter : InterfaceAdapter.list()) {
            assertTrue(text.contains(adapter.name()), text);
            adapter.problems().forEach(problem -> assertTrue(text.contains(problem), text));
        }
        assertTrue(text.contains("shm (shared_memory): available") && text.contains("message_size="), text);
    }

    @Test
    void infoFindsTheWayToAnAddress() {
        String json =
                Run.itapi("info 127.0.0.1 --adapter iwarp --json").succeeded().out();

        assertTrue(
                json.startsWith("{\"adapters\":[{\"name\":\"iwarp\",\"transport\":\"iwarp\",\"available\":true"), json);
        assertTrue(json.contains("\"path\":{\"destination\":\"127.0.0.1\""), json);
    }

    @Test
    void theDemoRunsOnRoce() {
        Run run = Run.itapi("demo --adapter roce").succeeded();

        assertTrue(run.out().matches("(?s)RDMA over roce.*Send.*Write.*Read.*MiB/s.*OK\\.\n"), run.out());
    }

    @Test
    void theDemoChecksItsDataAndWorksOnTheModulePath() throws Exception {
        try (var demo = Launched.onModulePath(Main.class, "demo")) {
            Run run = demo.finish().succeeded();

            assertTrue(run.out().matches("(?s)RDMA over shm.*Send.*Write.*Read.*MiB/s.*OK\\.\n"), run.out());
            assertEquals("", run.err());
        }
    }
}

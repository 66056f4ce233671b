package org.itapi.it.tools;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PingCommandTest {
    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void bothSidesPrintWhatRpingPrints(String adapter) throws Exception {
        try (var server = Launched.itapi("ping -s -p 0 -v --adapter " + adapter)) {
            Run client = Run.itapi("ping -c -C 2 -vV --adapter " + adapter + " -p " + server.awaitPort());

            String expected = """
                    ping data: rdma-ping-0: ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqr
                    ping data: rdma-ping-1: BCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrs
                    """;
            assertEquals(expected, client.succeeded().out());
            assertEquals(
                    expected.replace("ping data", "server ping data"),
                    server.finish().succeeded().out());
        }
    }

    @Test
    void takesWhatRpingTakes() throws Exception {
        try (var server = Launched.itapi("ping -c -s -PP -C 5 -I 127.0.0.1 -p 1 -p 0 --adapter shm")) {
            int port = server.awaitPort();
            Map.of(
                            "-c -C 2 -vv -V -V -dd -qq",
                            "2 pings of 64 bytes",
                            "-s -c -C 9 -C 3 -S 30 -S 40",
                            "3 pings of 40 bytes",
                            "-scvVC2 -S100",
                            "2 pings of 100 bytes",
                            "-c -C 010 -S +32",
                            "10 pings of 32 bytes",
                            "-c -C 2x -S 64k",
                            "-S '64k' is read as 64",
                            "-c -C 4294967297",
                            "1 pings of",
                            "-c -C 1 -p " + (port + 65536),
                            "is read as " + port,
                            "-c stray -C 1 -- -s",
                            "'stray' is ignored",
                            "-c -C 1 -P -a 0x7f.1",
                            "to 127.0.0.1:",
                            "-c -C 1 -a localhost -a 0177.0.0.1",
                            "to 127.0.0.1:")
                    .forEach((line, said) -> {
                        Run client = Run.itapi("ping --adapter shm -p " + port + " " + line)
                                .succeeded();
                        assertTrue(client.err().contains(said), () -> line + ": " + client);
                    });
        }
    }

    @Test
    void iwarpOptionsReachTheConnection(@TempDir Path folder) throws Exception {
        try (var server = Launched.itapi("ping -s -P -p 0 --no-crc --adapter iwarp")) {
            String client = "ping -c -C 1 -S 65535 -V -d --adapter iwarp -p " + server.awaitPort() + " ";
            Path capture = folder.resolve("ping.pcap");

            Map.of(
                            "--no-crc --rtr read",
                            "revision=ENHANCED crc=false markers_out=false markers_in=false rtr=[READ]",
                            "--markers --rtr none",
                            "revision=ENHANCED crc=true markers_out=false markers_in=true rtr=[]",
                            "--revision 1 --pause 1",
                            "revision=IETF crc=true",
                            "--revision 0 --capture " + capture,
                            "revision=RDMAC crc=true markers_out=true markers_in=true")
                    .forEach((options, expected) -> {
                        String trace = Run.itapi(client + options).succeeded().err();
                        assertTrue(trace.contains(expected), options + " gave " + trace);
                    });
            assertTrue(Files.size(capture) > 2 * 65_535, "the capture holds the data of both directions");
        }
    }

    @Test
    void aPersistentServerServesSideBySideAndOutlivesErrors() throws Exception {
        try (var server = Launched.itapi("ping -s -P -p 0 --adapter shm");
                var silent = new ScriptedPeer();
                var wrong = new ScriptedPeer()) {
            int port = server.awaitPort();
            silent.connect(port, new byte[0]).orThrow();
            wrong.connect(port, new byte[0]).orThrow();
            wrong.send(5);
            server.awaitMessage("(The peer sent 5 bytes)");

            Run.itapi("ping -c -C 3 -V --adapter shm -p " + port).succeeded();
        }
    }

    @Test
    void validationNoticesDataThatNeverCameBack() {
        try (var server = new ScriptedPeer()) {
            Run.itapi("ping -c -C 1 -V --adapter shm -p " + server.answerWithoutWorking())
                    .failed(1, "Data mismatch");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "iwarp"})
    void noServerIsAFailure(String adapter) {
        Run.itapi("ping -c -C 1 --adapter " + adapter + " -p " + ScriptedPeer.freePort(adapter))
                .failed(1, "NO_LISTENER");
    }
}

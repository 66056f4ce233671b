package org.itapi.it.tools;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import org.itapi.conformance.harness.Authority;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsCommandTest {
    private static String tls;

    @BeforeAll
    static void issue(@TempDir Path folder) {
        var authority = new Authority();
        authority.write(authority.issue("DNS:localhost"), folder);
        tls = " --tls-cert %1$s/cert.pem --tls-key %1$s/key.pem --tls-ca %1$s/ca.pem".formatted(folder);
    }

    @Test
    void pingServesOnlyClientsThatAuthenticate() throws Exception {
        try (var server = Launched.itapi("ping -s -p 0 --adapter iwarp" + tls)) {
            String client = "ping -c -C 3 -V --adapter iwarp -p " + server.awaitPort();
            Run.itapi(client).failed(1, "speaks only TLS");
            server.awaitMessage("(it spoke in clear text)");
            Run.itapi(client + " -a 127.0.0.1" + tls).failed(1, "--tls-name");
            Run.itapi(client + " -a 127.0.0.1 --tls-name localhost" + tls).succeeded();
            server.finish().succeeded();
        }
    }

    @Test
    @Tag("slow")
    void perfPassesTheFlagsToItsSecondProcess() throws Exception {
        try (var perf =
                Launched.itapi("perf send-bw --size 64K --seconds 0.1 --warmup 0 --json --adapter iwarp" + tls)) {
            assertTrue(perf.finish().succeeded().number("operations") > 0);
        }
    }

    @Test
    @Tag("slow")
    void settingsTurnTlsOnWithoutFlags() throws Exception {
        String properties = tls.replaceAll("--tls-(\\w+) ", "-Ditapi.tls.$1=").strip();
        try (var server = Launched.itapi(List.of(properties.split(" ", -1)), "ping -s -p 0 --adapter iwarp")) {
            String client = "ping -c -C 1 --adapter iwarp -p " + server.awaitPort();
            Run.itapi(client).failed(1, "speaks only TLS");
            Run.itapi(client + tls).succeeded();
        }
    }

    @Test
    void flagsThatCannotWorkAreWrongUsage() {
        Run.itapi("ping -s --adapter iwarp --tls-cert cert.pem").failed(2, "--tls-key is missing");
        Run.itapi("ping -s --adapter shm" + tls).failed(2, "TLS");
        Run.itapi("perf send-lat --adapter iwarp" + tls + ".absent").failed(2, "ca.pem.absent");
        Run.itapi("conformance --wire --adapter iwarp" + tls).failed(2, "clear text");
    }
}

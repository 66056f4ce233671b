package org.itapi.it.tools;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.itapi.Endpoint;
import org.itapi.Status;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiskCommandTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    new                      | 1 | Give --size to create it
                    no/new --size 1M         | 1 | The folder of
                    .                        | 1 | is a folder
                    odd                      | 1 | multiple of 512
                    new --size 1000          | 2 | --size must be a positive multiple of 512
                    new --size 99999999999T  | 2 | --size must be a positive multiple of 512
                    disk --size 1M           | 2 | exists and has 512 bytes
                    disk -p 65536            | 2 | -p must be from 0 to 65535
                    disk --allow 10.0.0.0/33 | 2 | prefix length
                    disk --allow /8          | 2 | --allow takes an address
                    disk -p 0 --name a;b     | 2 | cannot name a disk
                    """)
    void wrongArgumentsNameTheCauseAndChangeNoFile(String arguments, int status, String message) throws Exception {
        Files.write(folder.resolve("odd"), new byte[100]);
        Files.write(folder.resolve("disk"), new byte[512]);
        Run.itapi("disk --protocol nvme --adapter iwarp " + folder + "/" + arguments)
                .failed(status, message);
        assertEquals(512, Files.size(folder.resolve("disk")));
        assertTrue(Files.notExists(folder.resolve("new")));
    }

    @Test
    void itListensOnLoopbackLocksTheFileAndAdmitsOnlyWhoIsAllowed() throws Exception {
        String serve = "disk " + folder.resolve("disk") + " --size 1MiB --protocol ISER --adapter iwarp -p 0";
        try (var target = Launched.itapi(serve + " --name IQN.2026-01.org.itapi:A --allow 192.0.2.0/24,::1");
                var node = new Node("iwarp")) {
            int port = target.awaitPort();
            Endpoint endpoint = node.endpoint(Node.patient());
            endpoint.connect(new InetSocketAddress(Node.LOOPBACK, port));
            assertEquals(Status.ADDRESS_DENIED, node.connections.take(Node.WAIT).status());
            Run.itapi(serve).failed(1, "is locked");

            target.process.destroy();
            String line = target.finish().out();
            assertTrue(line.contains("-T iqn.2026-01.org.itapi:a -p '127.0.0.1:" + port + "' -I iser -l"), line);
            assertEquals(1 << 20, Files.size(folder.resolve("disk")));
        }
    }
}

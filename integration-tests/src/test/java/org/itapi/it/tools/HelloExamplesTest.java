package org.itapi.it.tools;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.Optional;
import org.itapi.examples.HelloClient;
import org.itapi.examples.HelloServer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HelloExamplesTest {
    @ParameterizedTest
    @CsvSource({"shm,class path", "shm,module path", "iwarp,class path", "iwarp,module path", "roce,module path"})
    void theClientWritesIntoTheServersMemory(String adapter, String path) throws Exception {
        String arguments = adapter + " 127.0.0.1 " + ScriptedPeer.freePort(adapter);
        try (var server = launch(path, HelloServer.class, arguments)) {
            // The server does not say when it listens.
            Run client = Launched.await("the server", () -> {
                try (var attempt = launch(path, HelloClient.class, arguments)) {
                    return Optional.of(attempt.finish())
                            .filter(run -> !run.err().contains("NO_LISTENER") || !server.process.isAlive());
                }
            });

            assertEquals(new Run(0, "", ""), client);
            assertEquals(new Run(0, "hello\n", ""), server.finish());
        }
    }

    private static Launched launch(String path, Class<?> main, String arguments) throws IOException {
        return path.equals("module path")
                ? Launched.onModulePath(main, arguments)
                : Launched.onClassPath(main, arguments);
    }
}

package org.itapi.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.itapi.InterfaceAdapter;
import org.itapi.testing.Bytecode;
import org.junit.jupiter.api.Test;

class LayersTest {
    private static final String RUNTIME = "org.itapi.runtime.";

    @Test
    void dependenciesRunOneWay() throws Exception {
        Bytecode.assertLayers(
                Bytecode.uses(InterfaceAdapter.class),
                RUNTIME,
                "adapter",
                "status",
                "connection",
                "work",
                "events",
                "memory",
                "ring",
                "handle",
                "flight",
                "settings",
                "tls",
                "jvm");
    }

    @Test
    void exportedPackagesEnterTheRuntimeOnlyAtKnownPlaces() throws Exception {
        assertEquals(
                List.of(
                        "org.itapi.InterfaceAdapter -> org.itapi.runtime.adapter.Providers",
                        "org.itapi.LocalBuffer -> org.itapi.runtime.handle.Ranges",
                        "org.itapi.RemoteBuffer -> org.itapi.runtime.handle.Ranges",
                        "org.itapi.TlsOptions -> org.itapi.runtime.tls.CredentialFiles",
                        "org.itapi.metrics.AdapterMetrics -> org.itapi.runtime.handle.CloseWatch",
                        "org.itapi.spi.Hasher -> org.itapi.runtime.jvm.GuardedMemory",
                        "org.itapi.util.Deadline -> org.itapi.runtime.jvm.RunClock"),
                Bytecode.uses(InterfaceAdapter.class).stream()
                        .filter(use ->
                                !use.from().startsWith(RUNTIME) && use.to().startsWith(RUNTIME))
                        // Options take their defaults from there.
                        .filter(use -> !use.to().startsWith(RUNTIME + "settings."))
                        .map(Bytecode.Use::toString)
                        .sorted()
                        .toList());
    }
}

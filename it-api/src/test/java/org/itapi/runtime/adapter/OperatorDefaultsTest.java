package org.itapi.runtime.adapter;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.itapi.AdapterInfo;
import org.itapi.AdapterOptions;
import org.itapi.Capability;
import org.itapi.runtime.settings.Configuration;
import org.itapi.spi.Provider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OperatorDefaultsTest {
    private static final Map<String, String> GIVEN = Map.of(
            "itapi.verbs.inline-size", "1K",
            "itapi.verbs.rnr-timer", "0.64 ms",
            "itapi.verbs.signal-every", "8",
            "itapi.verbs.vendors-own", " Any Text ",
            "itapi.known-users-only", "on");

    private final Provider provider = mock();
    private final AdapterInfo info = mock();

    @BeforeEach
    void set() {
        GIVEN.forEach(System::setProperty);
        when(provider.name()).thenReturn("verbs");
        when(provider.settings())
                .thenReturn(Set.of("inline-size", "rnr-timer", "rnr-retries", "signal-every", "vendors-own"));
        when(provider.adapters()).thenReturn(List.of(info));
        when(info.name()).thenReturn("verbs:a");
    }

    @AfterEach
    void restore() {
        GIVEN.keySet().forEach(System::clearProperty);
        Configuration.read(List.of());
    }

    @Test
    void aProviderGetsItsSettingsUnlessTheCodeSetThem() {
        assertEquals(
                Map.of("inline-size", "1024", "rnr-timer", "640us", "signal-every", "2", "vendors-own", "Any Text"),
                complete(AdapterOptions.defaults().withSetting("signal-every", "2"))
                        .settings());
    }

    @Test
    void knownUsersOnlyHoldsWhereUsersAreKnownAndTheCodeIsSilent() {
        assertFalse(complete(AdapterOptions.defaults()).knownUsersOnly());
        when(info.has(Capability.PEER_USERS)).thenReturn(true);
        assertTrue(complete(AdapterOptions.defaults()).knownUsersOnly());
        assertFalse(
                complete(AdapterOptions.defaults().withKnownUsersOnly(false)).knownUsersOnly());
    }

    private AdapterOptions complete(AdapterOptions asked) {
        return OperatorDefaults.complete(asked, OperatorDefaults.read(List.of(provider)), provider, "verbs:a");
    }
}

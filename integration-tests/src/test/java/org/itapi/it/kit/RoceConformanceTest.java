package org.itapi.it.kit;

import org.itapi.conformance.ProviderVerification;
import org.itapi.conformance.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The API suite on roce. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "Several adapters on one host need all of 127.0.0.0/8")
@Tag("hot")
class RoceConformanceTest extends ProviderVerification {
    @Override
    protected Target target() {
        return Target.of("roce");
    }
}

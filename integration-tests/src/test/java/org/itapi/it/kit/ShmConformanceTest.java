package org.itapi.it.kit;

import org.itapi.conformance.ProviderVerification;
import org.itapi.conformance.Target;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The API suite on shm, whose two kinds of memory take different paths. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "shm needs Linux")
class ShmConformanceTest {
    @Nested
    @Tag("hot")
    class Allocated extends ProviderVerification {
        @Override
        protected Target target() {
            return Target.of("shm");
        }
    }

    @Nested
    @Tag("slow")
    class Registered extends ProviderVerification {
        @Override
        protected Target target() {
            return Target.of("shm").withMemory(Target.Memory.REGISTERED);
        }
    }
}

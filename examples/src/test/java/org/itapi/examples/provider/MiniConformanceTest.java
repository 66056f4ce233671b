package org.itapi.examples.provider;

import org.itapi.conformance.ProviderVerification;
import org.itapi.conformance.Target;

/** All that a vendor writes to run the kit in a build. */
class MiniConformanceTest extends ProviderVerification {
    @Override
    protected Target target() {
        return Target.of("mini");
    }
}

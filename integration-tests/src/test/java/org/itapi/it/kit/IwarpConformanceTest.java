package org.itapi.it.kit;

import org.itapi.AdapterOptions;
import org.itapi.IwarpOptions;
import org.itapi.conformance.ProviderVerification;
import org.itapi.conformance.Target;
import org.junit.jupiter.api.Nested;

/** The API suite on iwarp, in each framing. */
class IwarpConformanceTest {
    private static final IwarpOptions DEFAULTS = IwarpOptions.defaults();

    abstract static class Framing extends ProviderVerification {
        private final IwarpOptions options;

        Framing(IwarpOptions options) {
            this.options = options;
        }

        @Override
        protected Target target() {
            return Target.of("iwarp").withOptions(AdapterOptions.defaults().withIwarp(options));
        }
    }

    @Nested
    class Crc extends Framing {
        Crc() {
            super(DEFAULTS);
        }
    }

    @Nested
    class CrcAndMarkers extends Framing {
        CrcAndMarkers() {
            super(DEFAULTS.withMarkers(true));
        }
    }

    @Nested
    class Markers extends Framing {
        Markers() {
            super(DEFAULTS.withCrc(false).withMarkers(true));
        }
    }

    @Nested
    class Bare extends Framing {
        Bare() {
            super(DEFAULTS.withCrc(false));
        }
    }

    @Nested
    class Rdmac extends Framing {
        Rdmac() {
            super(DEFAULTS.withRevision(IwarpOptions.Revision.RDMAC));
        }
    }
}

package org.itapi.it.kit;

import java.nio.file.Path;
import java.util.Set;
import org.itapi.AdapterOptions;
import org.itapi.IwarpOptions;
import org.itapi.TlsOptions;
import org.itapi.conformance.ProviderVerification;
import org.itapi.conformance.Target;
import org.itapi.conformance.harness.Authority;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** The whole API suite on iwarp, and in each other framing the rules that it could affect. */
class IwarpConformanceTest {
    private static final IwarpOptions DEFAULTS = IwarpOptions.defaults();

    /** Named by what is left out, so that a new group runs in every framing. */
    private static final Set<String> SAME_IN_EVERY_FRAMING = Set.of(
            "ADAPTER", "CAP", "CLOSE", "EVD", "INPUT", "LIMIT", "LMR", "PEER", "PROCESS", "TLS", "UD", "UTIL", "VALUE",
            "WAKE");

    private static String group(String ruleId) {
        return ruleId.substring(0, ruleId.indexOf('-'));
    }

    abstract static class Framing extends ProviderVerification {
        private final IwarpOptions options;

        Framing(IwarpOptions options) {
            this.options = options;
        }

        @Override
        protected Target target() {
            return Target.of("iwarp").withOptions(AdapterOptions.defaults().withIwarp(options));
        }

        @Override
        protected boolean includes(String ruleId) {
            return !SAME_IN_EVERY_FRAMING.contains(group(ruleId));
        }
    }

    @Nested
    class Crc extends Framing {
        Crc() {
            super(DEFAULTS);
        }

        @Override
        protected boolean includes(String ruleId) {
            return true;
        }
    }

    @Nested
    @Tag("slow")
    class Tls extends ProviderVerification {
        @TempDir
        static Path folder;

        @Override
        protected Target target() {
            var authority = new Authority();
            TlsOptions tls = authority.write(authority.issue("IP:" + Node.LOOPBACK.getHostAddress()), folder);
            return Target.of("iwarp").withOptions(AdapterOptions.defaults().withTls(tls));
        }
    }

    @Nested
    @Tag("slow")
    class CrcAndMarkers extends Framing {
        CrcAndMarkers() {
            super(DEFAULTS.withMarkers(true));
        }
    }

    @Nested
    @Tag("slow")
    class Markers extends Framing {
        Markers() {
            super(DEFAULTS.withCrc(false).withMarkers(true));
        }
    }

    @Nested
    @Tag("slow")
    class Bare extends Framing {
        Bare() {
            super(DEFAULTS.withCrc(false));
        }
    }

    @Nested
    @Tag("slow")
    class Rdmac extends Framing {
        Rdmac() {
            super(DEFAULTS.withRevision(IwarpOptions.Revision.RDMAC));
        }

        /** The revision also decides what a connection can do, and how it starts. */
        @Override
        protected boolean includes(String ruleId) {
            return super.includes(ruleId) || Set.of("CAP", "PEER").contains(group(ruleId));
        }
    }
}

package org.itapi.bench;

import java.io.Serial;

/** Says that a probe cannot run on this host, and how to mend that. */
final class Skipped extends RuntimeException {
    @Serial
    private static final long serialVersionUID = 1;

    Skipped(String reason) {
        super(reason);
    }
}

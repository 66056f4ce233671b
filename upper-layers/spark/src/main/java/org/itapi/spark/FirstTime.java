package org.itapi.spark;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.slf4j.Logger;

/** Says once for each kind of reason why blocks go by Spark's transport. Thread-safe. */
final class FirstTime {
    private final Logger log;
    private final Set<String> seen = ConcurrentHashMap.newKeySet();

    FirstTime(Logger log) {
        this.log = log;
    }

    void warn(String kind, Supplier<String> reason) {
        if (seen.add(kind)) {
            log.warn("Some shuffle blocks go by Spark's transport. {}", reason.get());
        }
    }
}

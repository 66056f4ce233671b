package org.itapi.tools.perf;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.itapi.tools.support.Histogram;
import org.itapi.tools.support.Text;

/**
 * The figures of one measurement.
 *
 * @param warm whether the JIT compilers of both sides had come to rest before it
 */
record Result(String adapter, Plan plan, PerfClient.Pass pass, Histogram samples, boolean warm) {
    Map<String, Object> fields() {
        var fields = new LinkedHashMap<String, Object>();
        fields.put("test", plan.workload().toString());
        fields.put("adapter", adapter);
        fields.put("size", plan.size());
        if (plan.workload().isBandwidth()) {
            fields.put("mib_per_s", mibPerSecond());
            fields.put("messages_per_s", perSecond());
            fields.put("batch", plan.batch());
        } else {
            fields.put("p50_us", micros(50));
            fields.put("p99_us", micros(99));
            fields.put("p999_us", micros(99.9));
            fields.put("mean_us", 1e6 / perSecond() / trips());
        }
        fields.put("operations", pass.operations());
        fields.put("seconds", pass.nanos() / 1e9);
        fields.put("allocated_bytes", pass.allocatedBytes());
        fields.put("allocated_bytes_per_op", allocatedPerOperation());
        fields.put("warm", warm);
        fields.put("memory", plan.registered() ? "registered" : "allocated");
        fields.put("wait", Text.name(plan.waiting()));
        fields.put("idle_endpoints", plan.idle());
        fields.put("exclusive", plan.exclusive());
        return fields;
    }

    /** Returns the main figures, for people. */
    String headline() {
        if (plan.workload().isBandwidth()) {
            return String.format(Locale.ROOT, "%,.1f MiB/s, %,.0f messages/s", mibPerSecond(), perSecond());
        }
        return String.format(
                Locale.ROOT,
                "%.3f us %s (p99 %.3f, p99.9 %.3f)",
                micros(50),
                plan.workload().isPingPong() ? "one way" : "per round trip",
                micros(99),
                micros(99.9));
    }

    String details() {
        return String.format(
                Locale.ROOT,
                "%,d operations in %.2f s, payload checked, %.2f bytes allocated per operation%s",
                pass.operations(),
                pass.nanos() / 1e9,
                allocatedPerOperation(),
                warm ? "" : "; the warm-up ended before the JIT had come to rest");
    }

    private double allocatedPerOperation() {
        return Math.round(100.0 * pass.allocatedBytes() / pass.operations()) / 100.0;
    }

    private double perSecond() {
        return pass.operations() * 1e9 / pass.nanos();
    }

    private double mibPerSecond() {
        return perSecond() * plan.size() / (1 << 20);
    }

    private double micros(double percent) {
        return samples.percentile(percent) / 1e3 / trips();
    }

    private int trips() {
        return plan.workload().isPingPong() ? 2 : 1;
    }
}

package org.itapi.conformance;

import java.net.InetAddress;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import org.itapi.AdapterOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Status;

/** The adapter under test, and how patient the kit is with it. Immutable. */
public final class Target {
    /** Where the rules get their memory. Open to new constants. */
    public enum Memory {
        /** From {@code ProtectionZone.allocate}. */
        ALLOCATED,
        /** From an arena, through {@code ProtectionZone.register}. */
        REGISTERED
    }

    private static final class Values implements Cloneable {
        String adapter = "";
        AdapterOptions options = AdapterOptions.defaults();
        InetAddress address = InetAddress.getLoopbackAddress();
        Memory memory = Memory.ALLOCATED;
        double timeoutScale = 1;
        Duration arrivalTimeout = Duration.ofSeconds(10);
        Duration quietTime = Duration.ofMillis(100);
        Duration ruleTimeout = Duration.ofSeconds(60);
        int concurrency = 6;

        Values with(Consumer<Values> change) {
            try {
                var copy = (Values) clone();
                change.accept(copy);
                return copy;
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    private final Values values;

    private Target(Values values) {
        this.values = values;
    }

    /** Names an adapter, as for {@link InterfaceAdapter#open(String)}. It is found through the context class loader. */
    public static Target of(String adapter) {
        return new Target(new Values().with(v -> v.adapter = Objects.requireNonNull(adapter)));
    }

    /** Returns the adapter's name. */
    public String adapter() {
        return values.adapter;
    }

    /** Sets the options that every adapter is opened with. */
    public Target withOptions(AdapterOptions options) {
        return new Target(values.with(v -> v.options = Objects.requireNonNull(options)));
    }

    /** Returns the options that every adapter is opened with. */
    public AdapterOptions options() {
        return values.options;
    }

    /** Sets the adapter's own address, to which all traffic goes. The default is loopback. */
    public Target withAddress(InetAddress address) {
        return new Target(values.with(v -> v.address = Objects.requireNonNull(address)));
    }

    /** Returns the adapter's own address. */
    public InetAddress address() {
        return values.address;
    }

    /** Sets where the rules get their memory. The default is {@link Memory#ALLOCATED}. */
    public Target withMemory(Memory memory) {
        return new Target(values.with(v -> v.memory = Objects.requireNonNull(memory)));
    }

    /** Returns where the rules get their memory. */
    public Memory memory() {
        return values.memory;
    }

    /** Multiplies the arrival and rule timeouts, for a slow machine. Above 1, long loops shrink by the same factor. */
    public Target withTimeoutScale(double scale) {
        check(scale >= 0.01 && scale <= 1000, "The timeout scale is %s. Give a value from 0.01 to 1000.", scale);
        return new Target(values.with(v -> v.timeoutScale = scale));
    }

    /** Returns the factor on the arrival and rule timeouts. */
    public double timeoutScale() {
        return values.timeoutScale;
    }

    /** Sets how long a rule waits for what must arrive. The default is 10 seconds. */
    public Target withArrivalTimeout(Duration timeout) {
        return new Target(values.with(v -> v.arrivalTimeout = positive("arrival timeout", timeout)));
    }

    /** Returns how long a rule waits for what must arrive, before scaling. */
    public Duration arrivalTimeout() {
        return values.arrivalTimeout;
    }

    /** Sets how long a rule watches what must stay quiet. The default is 100 ms. It is not scaled. */
    public Target withQuietTime(Duration time) {
        return new Target(values.with(v -> v.quietTime = positive("quiet time", time)));
    }

    /** Returns how long a rule watches what must stay quiet. */
    public Duration quietTime() {
        return values.quietTime;
    }

    /** Sets when a case counts as hung: it fails, and the run goes on. The default is 60 seconds. */
    public Target withRuleTimeout(Duration timeout) {
        return new Target(values.with(v -> v.ruleTimeout = positive("rule timeout", timeout)));
    }

    /** Returns when a case counts as hung, before scaling. */
    public Duration ruleTimeout() {
        return values.ruleTimeout;
    }

    /** Sets how many cases run at once, each on adapters of its own. The default is 6. */
    public Target withConcurrency(int cases) {
        check(cases >= 1 && cases <= 256, "The concurrency is %s. Give a value from 1 to 256.", cases);
        return new Target(values.with(v -> v.concurrency = cases));
    }

    /** Returns how many cases run at once. */
    public int concurrency() {
        return values.concurrency;
    }

    private static Duration positive(String what, Duration value) {
        check(value.isPositive(), "The " + what + " is %s. Give more than zero.", value);
        return value;
    }

    private static void check(boolean holds, String message, Object value) {
        if (!holds) {
            throw new ItException(Status.INVALID_ARGUMENT, message.formatted(value));
        }
    }

    @Override
    public String toString() {
        return "%s on %s, %s memory"
                .formatted(
                        adapter(), address().getHostAddress(), memory().name().toLowerCase(Locale.ROOT));
    }
}

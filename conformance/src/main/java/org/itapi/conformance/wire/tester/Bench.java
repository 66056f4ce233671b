package org.itapi.conformance.wire.tester;

import java.io.IOException;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.Event;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.ProtectionZone;
import org.itapi.Transport;
import org.itapi.conformance.harness.Fixture;
import org.opentest4j.AssertionFailedError;
import org.opentest4j.TestAbortedException;

/** What one case of a wire rule works with. It makes connections between the implementation and the tester. */
public final class Bench {
    /** A message of this size needs three FPDUs at least, on any implementation. */
    public static final int LONG = 131_000;

    /** One case of a rule. */
    @FunctionalInterface
    public interface Case {
        void run(Bench bench) throws Exception;
    }

    private static final byte[] POOL = pool();

    final Transcript transcript = new Transcript();
    private final Fixture fixture;
    private final InterfaceAdapter adapter;
    private final AdapterInfo info;
    private final Role role;
    private int poolIndex;

    private Bench(Fixture fixture, AdapterPool adapters, Role role) {
        this.fixture = fixture;
        this.role = role;
        this.info = fixture.info();
        if (info.transport() != Transport.IWARP) {
            throw new TestAbortedException("The adapter's transport is %s, not iWARP.".formatted(info.transport()));
        }
        this.adapter = adapters.lend(fixture);
    }

    /** Runs a case, and adds the last octets on the wire to its failure. */
    public static void run(Fixture fixture, AdapterPool adapters, Role role, Case body) throws Exception {
        var bench = new Bench(fixture, adapters, role);
        try {
            body.run(bench);
        } catch (AssertionError | ItException | IOException e) {
            throw new AssertionFailedError(
                    (e instanceof AssertionError ? e.getMessage() : e.toString()) + bench.transcript, e);
        }
    }

    public Fixture fixture() {
        return fixture;
    }

    public InterfaceAdapter adapter() {
        return adapter;
    }

    /** Makes a zone that is closed with the case. */
    public ProtectionZone zone() {
        return fixture.own(adapter.createProtectionZone());
    }

    public Role role() {
        return role;
    }

    /** Starts describing a connection. */
    public Setup setup() {
        return new Setup(this);
    }

    /** Makes a revision 1 connection with CRC and no markers, on which either side may send. */
    public Link connect() throws IOException {
        return setup().connect();
    }

    public boolean has(Capability capability) {
        return info.has(capability);
    }

    public void require(Capability... capabilities) {
        fixture.require(capabilities);
    }

    public Duration arrival() {
        return fixture.arrival();
    }

    public Duration quiet() {
        return fixture.quiet();
    }

    /** Returns fresh, seeded data. No octet of it is zero, as pad is, or that of blank memory. */
    public byte[] data(int size) {
        byte[] data = new byte[size];
        for (int done = 0; done < size; ) {
            int count = Math.min(size - done, POOL.length - poolIndex);
            System.arraycopy(POOL, poolIndex, data, done, count);
            done += count;
            poolIndex = (poolIndex + count) % POOL.length;
        }
        return data;
    }

    /** Takes an event that must arrive. */
    public <E extends Event> E take(EventDispatcher<E> dispatcher, String what) {
        if (!dispatcher.await(arrival())) {
            throw Expect.mismatch(
                    "what the application is told",
                    what,
                    "nothing for " + arrival().toMillis() + " ms");
        }
        return dispatcher.take(arrival());
    }

    /** Waits for a change that no event announces. */
    public void await(String what, BooleanSupplier done) {
        long start = System.nanoTime();
        while (!done.getAsBoolean()) {
            Expect.that(System.nanoTime() - start < arrival().toNanos(), what, "in time", "not in " + arrival());
            LockSupport.parkNanos(1_000_000);
        }
    }

    private static byte[] pool() {
        // A prime length, so that data never repeats at a segment's distance.
        byte[] pool = new byte[65_521];
        new SplittableRandom(5044).nextBytes(pool);
        for (int i = 0; i < pool.length; i++) {
            pool[i] = pool[i] == 0 || pool[i] == Memory.BLANK ? 1 : pool[i];
        }
        return pool;
    }
}

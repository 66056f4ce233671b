package org.itapi.conformance.wire.tester;

import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.itapi.AdapterOptions;
import org.itapi.Capability;
import org.itapi.InterfaceAdapter;
import org.itapi.conformance.harness.Fixture;

/** Lends adapters to cases, one at a time, because opening a device costs more than most cases do. */
public final class AdapterPool implements AutoCloseable {
    private final Queue<InterfaceAdapter> idle = new ConcurrentLinkedQueue<>();

    /** Lends an adapter until the case ends. It is used again only if the case has closed all that it made. */
    InterfaceAdapter lend(Fixture fixture) {
        InterfaceAdapter adapter = Objects.requireNonNullElseGet(idle.poll(), () -> open(fixture));
        fixture.own(() -> {
            if (adapter.isOpen() && adapter.handles().isEmpty()) {
                idle.add(adapter);
            } else {
                adapter.close();
            }
        });
        return adapter;
    }

    private static InterfaceAdapter open(Fixture fixture) {
        AdapterOptions options = fixture.target().options();
        return InterfaceAdapter.open(
                fixture.target().adapter(),
                fixture.has(Capability.IWARP_OPTIONS) ? options.withIwarp(Setup.PLAIN) : options);
    }

    @Override
    public void close() {
        idle.forEach(InterfaceAdapter::close);
    }
}

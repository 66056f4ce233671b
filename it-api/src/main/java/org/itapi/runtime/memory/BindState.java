package org.itapi.runtime.memory;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.itapi.LocalBuffer;
import org.itapi.MemoryOptions;
import org.itapi.Status;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Stalls;
import org.itapi.spi.Linkable;
import org.jspecify.annotations.Nullable;

/**
 * The link state of a window or a linkable region.
 *
 * <p>The application sees the state as posted. The provider may be behind, so every link that might be in force is
 * remembered. Where one must go without a posted unlink, the provider's object is closed, and the next link makes another.
 */
public final class BindState {
    private final ZoneMemory zone;
    private final AbstractHandle handle;
    private final boolean narrow;
    private final Supplier<? extends Linkable> maker;
    private final Consumer<@Nullable Binding> observer;
    private final List<Binding> possible = new ArrayList<>(2);
    /** Held while the provider's object is being closed, so that a second closer waits for the first. */
    private final Object revoking = new Object();

    private volatile @Nullable Linkable target;
    private volatile @Nullable Binding current;

    BindState(
            ZoneMemory zone,
            AbstractHandle handle,
            boolean narrow,
            Supplier<? extends Linkable> maker,
            Consumer<@Nullable Binding> observer) {
        this.zone = zone;
        this.handle = handle;
        this.narrow = narrow;
        this.maker = maker;
        this.observer = observer;
        target = maker.get();
    }

    boolean uses(Linkable object) {
        return object.equals(target);
    }

    boolean isLinked() {
        return current != null;
    }

    Binding current() {
        handle.requireOpen();
        Binding binding = current;
        if (binding == null) {
            throw Errors.of(
                    Status.INVALID_STATE, "The %s is not linked. Link it with Endpoint.postLink first.", handle);
        }
        return binding;
    }

    /** Notes a link that is being posted. A window has a buffer; only a wide one may replace a link. */
    public synchronized Binding link(
            NarrowWindows endpoint, MemorySegment memory, LocalBuffer buffer, MemoryOptions options) {
        handle.requireOpen();
        if (current != null && (narrow || buffer.sliceCount() == 0)) {
            throw Errors.of(Status.INVALID_STATE, "The %s is already linked. Unlink it first.", handle);
        }
        Linkable object = target != null ? target : maker.get();
        target = object;
        var binding = new Binding(this, object, memory, options, buffer, narrow ? endpoint : null);
        possible.add(binding);
        zone.bindings.put(binding.key, binding);
        if (binding.region != null) {
            binding.region.windows.add(this);
        }
        if (narrow) {
            endpoint.windows.add(this);
        }
        show(binding);
        return binding;
    }

    /** Notes an unlink that is being posted. */
    public synchronized Binding unlink(NarrowWindows endpoint) {
        Binding binding = currentOn(endpoint);
        show(null);
        return binding;
    }

    public Binding currentOn(NarrowWindows endpoint) {
        Binding binding = current();
        if (binding.endpoint != null && !binding.endpoint.equals(endpoint)) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "The narrow window was linked through another endpoint. Post this to that one.");
        }
        return binding;
    }

    /** Notes how a link or an unlink ended. */
    synchronized void settle(Binding binding, boolean link, boolean success) {
        int index = possible.indexOf(binding);
        if (index < 0) {
            return;
        }
        if (success) {
            forget(link ? index : index + 1);
        } else if (index == possible.size() - 1) {
            // The provider may or may not have done it, so the key is revoked by force, away from the endpoint's lock.
            show(null);
            zone.deadlines.schedule(Duration.ZERO, () -> revokeIf(each -> current == null && each.equals(binding)));
        }
    }

    /** Notes that the peer's Send has revoked a key. */
    synchronized void unlinkedByPeer(Binding binding) {
        if (binding.equals(current)) {
            show(null);
        }
        forget(possible.indexOf(binding) + 1);
    }

    /** Unlinks by force if a link that might be in force matches. The caller holds no endpoint's lock. */
    void revokeIf(Predicate<Binding> test) {
        var stalls = new Stalls();
        revokeIf(test, stalls);
        stalls.logIfAny();
    }

    void revokeIf(Predicate<Binding> test, Stalls stalls) {
        revoke(() -> possible.stream().anyMatch(test), stalls);
    }

    void close() {
        var stalls = new Stalls();
        revoke(() -> true, stalls);
        stalls.throwIfAny();
    }

    private void revoke(BooleanSupplier needed, Stalls stalls) {
        synchronized (revoking) {
            Linkable old;
            synchronized (this) {
                if (!needed.getAsBoolean()) {
                    return;
                }
                old = target;
                target = null;
                show(null);
            }
            zone.awaitPosts();
            if (old != null) {
                stalls.run(old::close);
            }
            // Only now, so that a region that closes meanwhile still finds this window and waits.
            synchronized (this) {
                forget((int) possible.stream()
                        .filter(each -> each.target().equals(old))
                        .count());
            }
        }
    }

    private void show(@Nullable Binding binding) {
        current = binding;
        observer.accept(binding);
    }

    /** Drops the oldest links, whose keys are gone. */
    private void forget(int count) {
        for (int i = 0; i < count; i++) {
            Binding gone = possible.removeFirst();
            zone.bindings.remove(gone.key, gone);
            if (gone.region != null && possible.stream().noneMatch(each -> Objects.equals(each.region, gone.region))) {
                gone.region.windows.remove(this);
            }
            if (gone.endpoint != null
                    && possible.stream().noneMatch(each -> Objects.equals(each.endpoint, gone.endpoint))) {
                gone.endpoint.windows.remove(this);
            }
        }
    }
}

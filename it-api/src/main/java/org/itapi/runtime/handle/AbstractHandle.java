package org.itapi.runtime.handle;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.itapi.Handle;
import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/** The life of a handle: what depends on it is closed first, and nothing is made from it while it closes. */
public abstract class AbstractHandle implements Handle {
    /** Siblings close in this order, so that nothing outlives what it uses. */
    public enum Kind {
        LISTENER("listener"),
        LOOKUP("lookup"),
        ENDPOINT("endpoint"),
        ADDRESS("address handle"),
        SHARED_QUEUE("shared receive queue"),
        WINDOW("window"),
        REGION("region"),
        ZONE("zone"),
        DISPATCHER("dispatcher"),
        ADAPTER("adapter");

        final String noun;

        Kind(String noun) {
            this.noun = noun;
        }
    }

    private static final AtomicInteger LAST_ID = new AtomicInteger();

    private final Kind kind;
    private final int id = LAST_ID.incrementAndGet() & Integer.MAX_VALUE;
    private final Object life = new Object();
    // In the order of making: thousands of neighbouring mappings are freed sooner one after another than at random.
    private final Set<AbstractHandle> dependents = new LinkedHashSet<>();
    private List<AbstractHandle> parents = List.of();
    private int users;
    private @Nullable Thread closer;
    private volatile boolean closed;
    private volatile @Nullable Object attachment;

    protected AbstractHandle(Kind kind) {
        this.kind = kind;
    }

    /** Frees this handle's own resources. Runs once, after its dependents have closed. */
    protected abstract void release();

    /** Makes a handle while its parents are held open, and has it closed with any of them. */
    public static <T extends AbstractHandle> T create(List<AbstractHandle> parents, Supplier<T> maker) {
        int held = 0;
        try {
            for (AbstractHandle parent : parents) {
                parent.enter();
                held++;
            }
            T made = maker.get();
            AbstractHandle child = made;
            synchronized (child.life) {
                child.parents = parents;
            }
            for (AbstractHandle parent : parents) {
                synchronized (parent.life) {
                    parent.dependents.add(child);
                }
            }
            return made;
        } finally {
            parents.subList(0, held).forEach(AbstractHandle::exit);
        }
    }

    public final <T extends AbstractHandle> T createChild(Supplier<T> maker) {
        return create(List.of(this), maker);
    }

    /** Runs a call into the provider, which a concurrent close waits for. */
    public final <T> T whileOpen(Supplier<T> call) {
        enter();
        try {
            return call.get();
        } finally {
            exit();
        }
    }

    public final void runWhileOpen(Runnable call) {
        enter();
        try {
            call.run();
        } finally {
            exit();
        }
    }

    public final void requireOpen() {
        if (closed) {
            throw closedError();
        }
    }

    public final ItException closedError() {
        return Errors.of(
                Status.CLOSED, "The %s is closed, itself or with what it depends on. Make a new one.", kind.noun);
    }

    public final List<AbstractHandle> dependents() {
        synchronized (life) {
            return new ArrayList<>(dependents);
        }
    }

    @Override
    public final @Nullable Object attachment() {
        return attachment;
    }

    @Override
    public final void attach(@Nullable Object attachment) {
        this.attachment = attachment;
    }

    @Override
    public final boolean isOpen() {
        return !closed;
    }

    @Override
    public final void close() {
        List<AbstractHandle> above;
        synchronized (life) {
            if (closed) {
                // A second caller relies on the same promises as the first.
                await(() -> closer == null || closer.equals(Thread.currentThread()));
                return;
            }
            closed = true;
            closer = Thread.currentThread();
            await(() -> users == 0);
            above = parents;
        }
        var own = new Stalls();
        try {
            var ofDependents = new Stalls();
            dependents().stream()
                    .sorted(Comparator.comparing(child -> child.kind))
                    .forEach(child -> ofDependents.run(child::close));
            ofDependents.logIfAny();
            own.run(this::release);
        } catch (RuntimeException e) {
            Log.LOG.log(System.Logger.Level.WARNING, "The provider failed to close a " + kind.noun, e);
        } finally {
            for (AbstractHandle parent : above) {
                synchronized (parent.life) {
                    parent.dependents.remove(this);
                }
            }
            synchronized (life) {
                closer = null;
                life.notifyAll();
            }
        }
        own.throwIfAny();
    }

    @Override
    public String toString() {
        return kind.noun + " " + id + " (" + (closed ? "closed" : details()) + ")";
    }

    /** Returns the number by which logs and the status name this handle. */
    public final int id() {
        return id;
    }

    /** Describes an open handle. It takes no lock of the data path, and shows no key. */
    protected String details() {
        return "open";
    }

    private void enter() {
        synchronized (life) {
            requireOpen();
            users++;
        }
    }

    private void exit() {
        synchronized (life) {
            if (--users == 0 && closed) {
                life.notifyAll();
            }
        }
    }

    private void await(BooleanSupplier condition) {
        boolean interrupted = false;
        while (!condition.getAsBoolean()) {
            try {
                life.wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}

package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.BitSet;
import org.itapi.ItException;
import org.itapi.kit.Reactor;
import org.itapi.kit.poll.ReadySet;
import org.itapi.shm.Libc.Call;
import org.jspecify.annotations.Nullable;

/** A wait on sockets, the progress thread's or a dispatcher's. Level-triggered; a handler must bear being run with nothing to read. */
final class Epoll implements Reactor, ReadySet {
    private static final int EPOLLIN = 1;
    private static final int ADD = 1;
    private static final int DELETE = 2;
    private static final int BATCH = 64;
    /** struct epoll_event is packed on x86-64 alone. */
    private static final int EVENT_SIZE = System.getProperty("os.arch", "").equals("amd64") ? 12 : 16;

    private static final int DATA = EVENT_SIZE - 8;

    private final int epoll;
    private final int wakeUps;
    private final MemorySegment ready = Arena.ofAuto().allocate((long) BATCH * EVENT_SIZE, 8);
    private final MemorySegment scratch = Arena.ofAuto().allocate(32, 8);
    private @Nullable Runnable[] handlers = new Runnable[2];
    private final BitSet slots = new BitSet();
    private final Interruptible interruptible = new Interruptible(this::wakeUp);
    private boolean closed;

    Epoll() {
        epoll = (int) Call.EPOLL_CREATE1.check(Call.EPOLL_CREATE1.run(Libc.CLOEXEC), "open the adapter");
        wakeUps = Call.EVENTFD.run(0, Libc.CLOEXEC | Libc.NONBLOCK, 0);
        try {
            Call.EVENTFD.check(wakeUps, "open the adapter");
            scratch.set(JAVA_LONG, 16, 1);
            add(wakeUps, () -> Call.READ.runWithoutErrno(wakeUps, scratch.address() + 24, 8, 0));
        } catch (ItException e) {
            close();
            throw e;
        }
    }

    /** Watches a descriptor, and returns its slot. */
    synchronized int add(int descriptor, Runnable handler) {
        int slot = slots.nextClearBit(0);
        if (slot == handlers.length) {
            handlers = Arrays.copyOf(handlers, slot * 2);
        }
        scratch.set(JAVA_INT_UNALIGNED, 0, EPOLLIN);
        scratch.set(JAVA_INT_UNALIGNED, DATA, slot);
        Call.EPOLL_CTL.check(Call.EPOLL_CTL.run(epoll, ADD, descriptor, scratch.address()), "watch a socket");
        handlers[slot] = handler;
        slots.set(slot);
        return slot;
    }

    /** Stops watching a descriptor that is still open. */
    synchronized void remove(int descriptor, int slot) {
        handlers[slot] = null;
        slots.clear(slot);
        if (!closed) {
            Call.EPOLL_CTL.runWithoutErrno(epoll, DELETE, descriptor, 0);
        }
    }

    @Override
    public void await(int millis) {
        int count;
        interruptible.begin();
        try {
            // After a signal, the caller just waits again.
            count = Call.EPOLL_WAIT.runWithoutErrno(epoll, ready.address(), BATCH, millis);
        } finally {
            interruptible.end();
        }
        for (int i = 0; i < count; i++) {
            Runnable handler = handler(ready.get(JAVA_INT_UNALIGNED, (long) i * EVENT_SIZE + DATA));
            if (handler != null) {
                handler.run();
            }
        }
    }

    private synchronized @Nullable Runnable handler(int slot) {
        return handlers[slot];
    }

    @Override
    public synchronized void wakeUp() {
        if (!closed) {
            Call.WRITE.runWithoutErrno(wakeUps, scratch.address() + 16, 8, 0);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        Libc.close(wakeUps);
        Libc.close(epoll);
    }
}

package org.itapi.verbs;

import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.itapi.Failure;
import org.itapi.Status;
import org.itapi.runtime.jvm.Daemons;

/**
 * An adapter's one waiting thread. It sleeps in {@code poll} on the connection manager, the completion channel and the
 * asynchronous events, so that no application thread ever blocks in native code.
 *
 * <p>Each event is matched to its handler before it is acknowledged. Until then the library keeps the object alive, so
 * its address cannot have passed to another.
 */
final class EventLoop {
    /** Takes the asynchronous events of one queue pair or queue. */
    interface AsyncHandler {
        void handleAsync(int type);
    }

    private static final int TICK_MILLIS = 2;
    private static final int EVENTS_PER_TURN = 32;
    private static final int WAKE = 0;
    private static final int ASYNC = 1;
    private static final int COMPLETIONS = 2;
    private static final int CM = 3;
    private static final int DESCRIPTORS = 4;

    final Owned cmChannel;
    final Owned completionChannel;

    private final VerbsDevice device;
    private final Native c;
    private final Owned wake;
    private final Owned memory;
    private final long out;
    private final Thread thread;
    private final Map<Long, CmEvent.Handler> cmHandlers = new ConcurrentHashMap<>();
    private final Map<Long, AsyncHandler> asyncHandlers = new ConcurrentHashMap<>();
    private final Map<Long, VerbsCompletionQueue> queues = new ConcurrentHashMap<>();
    private final ReentrantLock asyncLock = new ReentrantLock();
    private final AtomicBoolean ticking = new AtomicBoolean();
    private volatile boolean stopped;

    EventLoop(VerbsDevice device, Card card) {
        this.device = device;
        c = card.c;
        long context = card.context.address();
        try (var undo = new Undo()) {
            cmChannel = undo.add(CmId.createChannel(c));
            completionChannel = undo.add(c.own(
                    () -> c.call("make a completion channel", Call.IBV_CREATE_COMP_CHANNEL, context),
                    Call.IBV_DESTROY_COMP_CHANNEL,
                    card.context));
            wake = undo.add(c.own(() -> c.call("make an eventfd", Call.EVENTFD, 0, C.EFD_CLOEXEC), Call.CLOSE));
            memory = undo.add(c.allocate(DESCRIPTORS * Rdma.PollFd.SIZE + 2 * Long.BYTES));
            out = pollFd(DESCRIPTORS);
            watch(WAKE, (int) wake.address());
            watch(ASYNC, Mem.getInt(context + Ibv.Context.ASYNC_FD));
            watch(COMPLETIONS, Mem.getInt(completionChannel.address() + Ibv.CompChannel.FD));
            watch(CM, Mem.getInt(cmChannel.address() + Rdma.EventChannel.FD));
            undo.keep();
        }
        thread = Daemons.unstarted("itapi-verbs-" + card.name, this::run);
    }

    private long pollFd(int index) {
        return memory.address() + index * Rdma.PollFd.SIZE;
    }

    private void watch(int index, int descriptor) {
        c.setNonBlocking(descriptor);
        Mem.putInt(pollFd(index) + Rdma.PollFd.FD, descriptor);
        Mem.putShort(pollFd(index) + Rdma.PollFd.EVENTS, C.POLLIN);
    }

    void start() {
        thread.start();
    }

    /** Sends an identifier's events to a handler, until the identifier is closed. */
    void route(CmId id, CmEvent.Handler handler) {
        long address = id.address();
        cmHandlers.put(address, handler);
        id.beforeClose(() -> cmHandlers.remove(address, handler));
    }

    void route(Owned element, AsyncHandler handler) {
        asyncHandlers.put(element.address(), handler);
    }

    void forget(Owned element, AsyncHandler handler) {
        asyncHandlers.remove(element.address(), handler);
    }

    void add(VerbsCompletionQueue queue) {
        queues.put(queue.cq.address(), queue);
    }

    void remove(VerbsCompletionQueue queue) {
        queues.remove(queue.cq.address(), queue);
    }

    /** Has the thread visit the completion queues every few milliseconds, for as long as one wants it. */
    void startTicking() {
        if (!ticking.getAndSet(true)) {
            wake();
        }
    }

    private void wake() {
        if (wake.tryHold()) {
            Table.signal((int) wake.address());
            wake.release();
        }
    }

    /** Stops the thread, which frees the channels as it goes. */
    void stop() {
        stopped = true;
        wake();
        Daemons.awaitEnd(thread, Duration.ofSeconds(5));
    }

    private void run() {
        long lastTick = System.nanoTime();
        String unhandled = "An event of " + device.card.name + " was not handled";
        try {
            while (!stopped) {
                try {
                    int errno = c.errno(Call.POLL, pollFd(0), DESCRIPTORS, ticking.get() ? TICK_MILLIS : -1);
                    if (errno != 0) {
                        device.fail(c.failure("wait for events", Call.POLL.symbol(), errno));
                        return;
                    }
                    dispatch();
                    if (ticking.get() && System.nanoTime() - lastTick >= TICK_MILLIS * 1_000_000L) {
                        lastTick = System.nanoTime();
                        tick();
                    }
                } catch (RuntimeException | Error e) {
                    // One endpoint's trouble, or a full heap, must not leave the others without events.
                    ticking.set(true);
                    Native.LOG.log(Level.ERROR, unhandled, e);
                    LockSupport.parkNanos(TICK_MILLIS * 1_000_000L);
                }
            }
        } finally {
            List.of(memory, wake, completionChannel, cmChannel).forEach(Owned::close);
        }
    }

    private void dispatch() {
        if (isReady(WAKE)) {
            var _ = c.errno(Call.EVENTFD_READ, wake.address(), out);
        }
        if (isReady(ASYNC)) {
            check(ASYNC, Call.IBV_GET_ASYNC_EVENT, takeAsyncEvents());
        }
        if (isReady(COMPLETIONS)) {
            check(COMPLETIONS, Call.IBV_GET_CQ_EVENT, takeCompletionEvent());
        }
        if (isReady(CM)) {
            int errno = 0;
            for (int taken = 0; errno == 0 && taken < EVENTS_PER_TURN; taken++) {
                errno = takeCmEvent();
            }
            check(CM, Call.RDMA_GET_CM_EVENT, errno);
        }
    }

    private boolean isReady(int index) {
        return Mem.getShort(pollFd(index) + Rdma.PollFd.REVENTS) != 0;
    }

    /** Stops watching a descriptor that has broken, which would otherwise be ready for ever. */
    private void check(int index, Call call, int errno) {
        if (errno == C.ENOMEM) {
            LockSupport.parkNanos(TICK_MILLIS * 1_000_000L); // The event is still queued.
        } else if (errno != 0 && errno != C.EAGAIN) {
            Mem.putInt(pollFd(index) + Rdma.PollFd.FD, -1);
            device.fail(c.failure(
                    Status.DEVICE_FAILED,
                    "read the events of " + device.card.name,
                    call.symbol(),
                    errno,
                    VerbsDevice.REOPEN));
        }
    }

    private void tick() {
        ticking.set(false);
        for (VerbsCompletionQueue queue : queues.values()) {
            if (queue.tick()) {
                ticking.set(true);
            }
        }
    }

    private int takeCompletionEvent() {
        int errno = c.errno(Call.IBV_GET_CQ_EVENT, completionChannel.address(), out, out + Long.BYTES);
        if (errno == 0) {
            long cq = Mem.getLong(out);
            VerbsCompletionQueue queue = queues.get(cq);
            c.tidy(Call.IBV_ACK_CQ_EVENTS, cq, 1);
            if (queue != null) {
                queue.notified();
            }
        }
        return errno;
    }

    private int takeCmEvent() {
        int errno = c.errno(Call.RDMA_GET_CM_EVENT, cmChannel.address(), out);
        if (errno != 0) {
            return errno;
        }
        long raw = Mem.getLong(out);
        long id = Mem.getLong(raw + Rdma.CmEvent.ID);
        boolean isRequest = Mem.getInt(raw + Rdma.CmEvent.EVENT) == C.RDMA_CM_EVENT_CONNECT_REQUEST;
        CmEvent.Handler handler = cmHandlers.get(isRequest ? Mem.getLong(raw + Rdma.CmEvent.LISTEN_ID) : id);
        CmId request = isRequest ? CmId.adopt(c, cmChannel, id) : null;
        CmEvent event = CmEvent.at(raw, request);
        c.tidy(Call.RDMA_ACK_CM_EVENT, raw);

        if (handler != null && event.type() == C.RDMA_CM_EVENT_DEVICE_REMOVAL) {
            device.fail(Failure.of(Status.DEVICE_FAILED, device.card.name + " was removed. " + VerbsDevice.REOPEN));
        }
        if (request != null && !(handler instanceof VerbsAcceptor)) {
            request.reject(new byte[0]);
        } else if (handler != null) {
            handler.handle(event);
        }
        return 0;
    }

    /**
     * Hands out the asynchronous events that are waiting, and returns the errno that ended them. Any thread may call it,
     * holding no endpoint's lock; afterwards, every event raised before the call has been handled.
     */
    int takeAsyncEvents() {
        Owned context = device.card.context;
        if (!context.tryHold()) {
            return C.EAGAIN;
        }
        asyncLock.lock();
        try (Arena arena = Arena.ofConfined()) {
            long event = Mem.allocate(arena, Ibv.AsyncEvent.SIZE);
            int errno;
            while ((errno = c.errno(Call.IBV_GET_ASYNC_EVENT, context.address(), event)) == 0) {
                int type = Mem.getInt(event + Ibv.AsyncEvent.EVENT);
                int port = Mem.getInt(event + Ibv.AsyncEvent.PORT);
                AsyncHandler handler = asyncHandlers.get(Mem.getLong(event + Ibv.AsyncEvent.ELEMENT));
                c.tidy(Call.IBV_ACK_ASYNC_EVENT, event);
                if (!namesElement(type)) {
                    device.handleAsync(type, port);
                } else if (handler != null) {
                    handler.handleAsync(type);
                }
            }
            return errno;
        } finally {
            asyncLock.unlock();
            context.release();
        }
    }

    private static boolean namesElement(int type) {
        return switch (type) {
            case C.IBV_EVENT_CQ_ERR,
                    C.IBV_EVENT_QP_FATAL,
                    C.IBV_EVENT_QP_REQ_ERR,
                    C.IBV_EVENT_QP_ACCESS_ERR,
                    C.IBV_EVENT_COMM_EST,
                    C.IBV_EVENT_SQ_DRAINED,
                    C.IBV_EVENT_PATH_MIG,
                    C.IBV_EVENT_PATH_MIG_ERR,
                    C.IBV_EVENT_SRQ_ERR,
                    C.IBV_EVENT_SRQ_LIMIT_REACHED,
                    C.IBV_EVENT_QP_LAST_WQE_REACHED -> true;
            default -> false;
        };
    }
}

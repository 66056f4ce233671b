package org.itapi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * The data path: the calls that {@code verbs.h} makes inline, through a context's table of function pointers. They
 * allocate nothing. They are not marked critical, because a software device's post is a system call that may be long.
 */
@SuppressWarnings("restricted")
final class Table {
    private static final MethodHandle CALL =
            Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG));
    private static final MemorySegment EVENTFD_WRITE =
            Linker.nativeLinker().defaultLookup().findOrThrow("eventfd_write");

    private final MemorySegment postSend;
    private final MemorySegment postReceive;
    private final MemorySegment postSharedReceive;
    private final MemorySegment poll;
    private final MemorySegment notify;

    Table(long context) {
        postSend = entry(context, Ibv.Context.POST_SEND);
        postReceive = entry(context, Ibv.Context.POST_RECV);
        postSharedReceive = entry(context, Ibv.Context.POST_SRQ_RECV);
        poll = entry(context, Ibv.Context.POLL_CQ);
        notify = entry(context, Ibv.Context.REQ_NOTIFY_CQ);
    }

    static MemorySegment entry(long context, long offset) {
        return MemorySegment.ofAddress(Mem.getLong(context + offset));
    }

    int postSend(long qp, long request, long badRequestOut) {
        return call(postSend, qp, request, badRequestOut);
    }

    int postReceive(long qp, long request, long badRequestOut) {
        return call(postReceive, qp, request, badRequestOut);
    }

    int postSharedReceive(long srq, long request, long badRequestOut) {
        return call(postSharedReceive, srq, request, badRequestOut);
    }

    int poll(long cq, int limit, long completionsOut) {
        return call(poll, cq, limit, completionsOut);
    }

    int requestNotification(long cq, boolean solicitedOnly) {
        return call(notify, cq, solicitedOnly ? 1 : 0, 0);
    }

    /** Makes an eventfd readable. It is here because a post may have to do it. */
    static void signal(int eventFd) {
        var _ = call(EVENTFD_WRITE, eventFd, 1, 0); // It fails only when the counter is full, and so readable.
    }

    private static int call(MemorySegment function, long a, long b, long c) {
        try {
            return (int) CALL.invokeExact(function, a, b, c);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("A downcall has no checked exceptions", e);
        }
    }
}

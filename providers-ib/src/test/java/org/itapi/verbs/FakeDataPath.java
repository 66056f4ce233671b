package org.itapi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** The function table of {@link FakeVerbs}. It keeps what is posted until a test completes it, or the pair is flushed. */
final class FakeDataPath {
    /** A posted send request. */
    record Posted(long workId, int opcode, int flags, int doorbell) {}

    private record Entry(long workId, int status, int qpNumber) {}

    private record Pair(long sendCq, long receiveCq, List<Long> sends, List<Long> receives) {}

    final List<Posted> posted = new CopyOnWriteArrayList<>();

    /** Whether a pair that enters the error state completes nothing. */
    volatile boolean neverFlushes;
    /** Whether each send succeeds as soon as it is posted. */
    volatile boolean completesAtOnce;
    /** The errno value with which posts are refused, or 0. */
    volatile int refusesWith;
    /** Replaces the table's entries, by their offsets in the context. */
    final Map<Long, MemorySegment> replacements = new HashMap<>();

    private final FakeVerbs verbs;
    private final Map<Long, Pair> pairs = new HashMap<>();
    private final Map<Long, ArrayDeque<Entry>> queues = new HashMap<>();
    private final Set<Long> armed = new HashSet<>();
    private int doorbells;

    // Upcall stubs are slow to make, so all fakes share them.
    private static final Map<Long, FakeDataPath> OWNERS = new ConcurrentHashMap<>();
    private static final List<Long> ENTRIES = List.of(
            Ibv.Context.POST_SEND,
            Ibv.Context.POST_RECV,
            Ibv.Context.POST_SRQ_RECV,
            Ibv.Context.POLL_CQ,
            Ibv.Context.REQ_NOTIFY_CQ);
    private static final Map<Long, MemorySegment> STUBS =
            ENTRIES.stream().collect(Collectors.toMap(entry -> entry, FakeDataPath::stub));

    FakeDataPath(FakeVerbs verbs) {
        this.verbs = verbs;
    }

    @SuppressWarnings("restricted")
    private static MemorySegment stub(long entry) {
        try {
            MethodHandle target = MethodHandles.lookup()
                    .findStatic(
                            FakeDataPath.class,
                            "upcall",
                            MethodType.methodType(int.class, long.class, long.class, long.class, long.class));
            return Linker.nativeLinker()
                    .upcallStub(
                            MethodHandles.insertArguments(target, 0, entry),
                            FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                            Arena.global());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("upcall", e);
        }
    }

    void install(long context) {
        ENTRIES.forEach(entry -> Mem.putLong(
                context + entry,
                replacements.getOrDefault(entry, STUBS.get(entry)).address()));
    }

    /** Makes this the table that serves calls about an object. */
    void adopt(long object) {
        OWNERS.put(object, this);
    }

    static int upcall(long entry, long object, long second, long third) {
        FakeDataPath path = OWNERS.get(object);
        synchronized (path.verbs) {
            try {
                return path.verbs.use(object) ? path.serve(entry, object, second, third) : C.EINVAL;
            } catch (RuntimeException e) {
                path.verbs.misuses.add(e.toString()); // Thrown through C, it would end the JVM.
                return C.EINVAL;
            }
        }
    }

    private int serve(long entry, long object, long second, long third) {
        if (entry == Ibv.Context.POLL_CQ) {
            return poll(object, (int) second, third);
        }
        if (entry == Ibv.Context.REQ_NOTIFY_CQ) {
            armed.add(object);
        } else if (refusesWith != 0) {
            Mem.putLong(third, second);
            return refusesWith;
        } else if (entry == Ibv.Context.POST_RECV) {
            pairs.get(object).receives().add(Mem.getLong(second + Ibv.RecvWr.WR_ID));
        } else if (entry == Ibv.Context.POST_SEND) {
            postSend(object, second);
        }
        return 0;
    }

    private void postSend(long qp, long list) {
        doorbells++;
        for (long request = list; request != 0; request = Mem.getLong(request + Ibv.SendWr.NEXT)) {
            var post = new Posted(
                    Mem.getLong(request + Ibv.SendWr.WR_ID),
                    Mem.getInt(request + Ibv.SendWr.OPCODE),
                    Mem.getInt(request + Ibv.SendWr.FLAGS),
                    doorbells);
            if (post.opcode() == C.IBV_WR_BIND_MW) {
                verbs.use(Mem.getLong(request + Ibv.SendWr.MW));
                verbs.use(Mem.getLong(request + Ibv.SendWr.BIND_INFO + Ibv.BindInfo.MR));
            }
            if (!completesAtOnce) {
                posted.add(post);
                pairs.get(qp).sends().add(post.workId());
            } else if ((post.flags() & C.IBV_SEND_SIGNALED) != 0) {
                push(pairs.get(qp).sendCq(), qp, post.workId(), C.IBV_WC_SUCCESS);
            }
        }
    }

    private int poll(long cq, int limit, long out) {
        ArrayDeque<Entry> queue = queues.computeIfAbsent(cq, _ -> new ArrayDeque<>());
        int count = 0;
        for (; count < limit && !queue.isEmpty(); count++) {
            Entry entry = queue.remove();
            long completion = out + count * Ibv.Wc.SIZE;
            Mem.putLong(completion + Ibv.Wc.WR_ID, entry.workId());
            Mem.putInt(completion + Ibv.Wc.STATUS, entry.status());
            Mem.putInt(completion + Ibv.Wc.QP_NUM, entry.qpNumber());
        }
        return count;
    }

    void created(long qp, long sendCq, long receiveCq) {
        pairs.put(qp, new Pair(sendCq, receiveCq, new ArrayList<>(), new ArrayList<>()));
    }

    /** Completes a pair's oldest sends: the last of them with a status, and those before it in silence. */
    void completeSends(long qp, int count, int status) {
        synchronized (verbs) {
            List<Long> done = pairs.get(qp).sends().subList(0, count);
            push(pairs.get(qp).sendCq(), qp, done.getLast(), status);
            done.clear();
        }
    }

    void flush(long qp) {
        Pair pair = pairs.get(qp);
        if (!neverFlushes) {
            pair.sends().forEach(workId -> push(pair.sendCq(), qp, workId, C.IBV_WC_WR_FLUSH_ERR));
            pair.receives().forEach(workId -> push(pair.receiveCq(), qp, workId, C.IBV_WC_WR_FLUSH_ERR));
            pair.sends().clear();
            pair.receives().clear();
        }
    }

    private void push(long cq, long qp, long workId, int status) {
        queues.computeIfAbsent(cq, _ -> new ArrayDeque<>())
                .add(new Entry(workId, status, Mem.getInt(qp + Ibv.Qp.NUMBER)));
        if (armed.remove(cq)) {
            verbs.notifyQueue(cq);
        }
    }
}

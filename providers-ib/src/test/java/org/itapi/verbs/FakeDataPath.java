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
import java.nio.charset.StandardCharsets;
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
    /** A posted send request, with the bytes that were copied into it. */
    record Posted(long workId, int opcode, int flags, int doorbell, int slices, String inline) {}

    private record Receive(long workId, long address, int key) {}

    private record Entry(long workId, int status, long qp, int length, Runnable atPoll) {}

    /** A queue pair, as the card knows it. */
    static final class Pair {
        final List<Long> sends = new ArrayList<>();
        int state;
        int rights;

        private long sendCq;
        private long receiveCq;
        private int places;
        private ArrayDeque<Receive> receives;
        private boolean shares;
    }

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
    private final Map<Long, ArrayDeque<Receive>> receives = new HashMap<>();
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
            return 0;
        }
        boolean inError = entry != Ibv.Context.POST_SRQ_RECV && pairs.get(object).state == C.IBV_QPS_ERR;
        int errno = inError ? verbs.personality.answersPostInError() : refusesWith;
        if (errno != 0) {
            Mem.putLong(third, second);
            return errno;
        }
        if (entry == Ibv.Context.POST_SEND) {
            return postSend(object, second, third);
        }
        long slice = Mem.getLong(second + Ibv.RecvWr.SG_LIST);
        receivesOf(object)
                .add(new Receive(
                        Mem.getLong(second + Ibv.RecvWr.WR_ID),
                        Mem.getLong(slice + Ibv.Sge.ADDR),
                        Mem.getInt(slice + Ibv.Sge.LKEY)));
        return 0;
    }

    private ArrayDeque<Receive> receivesOf(long pairOrQueue) {
        return receives.computeIfAbsent(pairOrQueue, _ -> new ArrayDeque<>());
    }

    private int postSend(long qp, long list, long refusedOut) {
        doorbells++;
        Pair pair = pairs.get(qp);
        for (long request = list; request != 0; request = Mem.getLong(request + Ibv.SendWr.NEXT)) {
            int flags = Mem.getInt(request + Ibv.SendWr.FLAGS);
            int slices = Mem.getInt(request + Ibv.SendWr.NUM_SGE);
            long slice = Mem.getLong(request + Ibv.SendWr.SG_LIST);
            boolean inline =
                    (flags & C.IBV_SEND_INLINE) != 0 && verbs.personality.takesInline(request, request == list);
            var post = new Posted(
                    Mem.getLong(request + Ibv.SendWr.WR_ID),
                    Mem.getInt(request + Ibv.SendWr.OPCODE),
                    flags,
                    doorbells,
                    slices,
                    inline ? text(slice) : "");
            int errno = pair.sends.size() == pair.places ? C.ENOMEM : 0;
            if (post.opcode() == C.IBV_WR_BIND_MW) {
                verbs.use(Mem.getLong(request + Ibv.SendWr.MW));
                verbs.use(Mem.getLong(request + Ibv.SendWr.BIND_INFO + Ibv.BindInfo.MR));
                errno = verbs.personality.refusesBind(
                        Mem.getLong(request + Ibv.SendWr.BIND_INFO + Ibv.BindInfo.LENGTH));
            }
            if (errno != 0) {
                Mem.putLong(refusedOut, request);
                return errno;
            }
            if (!completesAtOnce) {
                posted.add(post);
                pair.sends.add(post.workId());
            } else if (!inline && slices > 0 && !verbs.isRegistered(Mem.getInt(slice + Ibv.Sge.LKEY))) {
                push(pair.sendCq, qp, post.workId(), C.IBV_WC_LOC_PROT_ERR);
            } else if ((flags & C.IBV_SEND_SIGNALED) != 0) {
                push(pair.sendCq, qp, post.workId(), C.IBV_WC_SUCCESS);
            }
        }
        return 0;
    }

    private static String text(long slice) {
        byte[] bytes = Mem.getBytes(Mem.getLong(slice + Ibv.Sge.ADDR), Mem.getInt(slice + Ibv.Sge.LENGTH));
        return new String(bytes, StandardCharsets.ISO_8859_1);
    }

    private int poll(long cq, int limit, long out) {
        ArrayDeque<Entry> queue = queueOf(cq);
        int count = 0;
        for (; count < limit && !queue.isEmpty(); count++) {
            Entry entry = queue.remove();
            long completion = out + count * Ibv.Wc.SIZE;
            Mem.putLong(completion + Ibv.Wc.WR_ID, entry.workId());
            Mem.putInt(completion + Ibv.Wc.STATUS, entry.status());
            Mem.putInt(completion + Ibv.Wc.QP_NUM, Mem.getInt(entry.qp() + Ibv.Qp.NUMBER));
            Mem.putInt(completion + Ibv.Wc.BYTE_LEN, entry.length());
            entry.atPoll().run();
        }
        return count;
    }

    void created(long qp, long sendCq, long receiveCq, long srq, int places) {
        var pair = new Pair();
        pair.sendCq = sendCq;
        pair.receiveCq = receiveCq;
        pair.places = places;
        pair.shares = srq != 0;
        pair.receives = receivesOf(pair.shares ? srq : qp);
        pairs.put(qp, pair);
    }

    Pair pair(long qp) {
        synchronized (verbs) {
            return pairs.get(qp);
        }
    }

    /** Applies a {@code struct ibv_qp_attr}, and tells whether the card takes it. */
    boolean modify(long qp, long attr, int mask) {
        Pair pair = pairs.get(qp);
        int state = Mem.getInt(attr + Ibv.QpAttr.STATE);
        // hw/mlx5/qp.c, mlx5_ib_modify_qp: only a caller that names SQE gets the command SQERR2RTS.
        boolean namesSqe =
                (mask & C.IBV_QP_CUR_STATE) != 0 && Mem.getInt(attr + Ibv.QpAttr.CURRENT_STATE) == C.IBV_QPS_SQE;
        if (state == C.IBV_QPS_RTS && (pair.state == C.IBV_QPS_SQE) != namesSqe) {
            return false;
        }
        pair.state = state;
        if ((mask & C.IBV_QP_ACCESS_FLAGS) != 0) {
            pair.rights = verbs.personality.rights(Mem.getInt(attr + Ibv.QpAttr.ACCESS));
        }
        return true;
    }

    /** Has a message arrive, if the pair is there to take it. No interrupt is raised, so only a poll finds it. */
    void deliver(long qp, byte[] message) {
        synchronized (verbs) {
            Pair pair = pairs.get(qp);
            if (pair.state != C.IBV_QPS_RTS) {
                return;
            }
            Receive receive = pair.receives.remove();
            Runnable place = () -> Mem.putBytes(receive.address(), message);
            boolean later = verbs.personality.copiesInPoll(message.length);
            boolean fits = later || verbs.isRegistered(receive.key());
            if (fits && !later) {
                place.run();
            }
            int status = fits ? C.IBV_WC_SUCCESS : C.IBV_WC_LOC_PROT_ERR;
            queueOf(pair.receiveCq)
                    .add(new Entry(receive.workId(), status, qp, message.length, later ? place : () -> {}));
        }
    }

    /** Completes a pair's oldest sends: the last of them with a status, and those before it in silence. */
    void completeSends(long qp, int count, int status) {
        synchronized (verbs) {
            List<Long> done = pairs.get(qp).sends.subList(0, count);
            push(pairs.get(qp).sendCq, qp, done.getLast(), status);
            done.clear();
        }
    }

    /** Finishes all of a pair's sends, with a completion for those that asked for one. */
    void finishSends(long qp) {
        synchronized (verbs) {
            Pair pair = pairs.get(qp);
            pair.sends.stream()
                    .filter(workId -> (workId & WorkId.SIGNALLED) != 0)
                    .forEach(workId -> push(pair.sendCq, qp, workId, C.IBV_WC_SUCCESS));
            pair.sends.clear();
        }
    }

    void flush(long qp) {
        Pair pair = pairs.get(qp);
        if (!neverFlushes) {
            pair.sends.forEach(workId -> push(pair.sendCq, qp, workId, C.IBV_WC_WR_FLUSH_ERR));
            pair.sends.clear();
            while (!pair.shares && !pair.receives.isEmpty()) {
                push(pair.receiveCq, qp, pair.receives.remove().workId(), C.IBV_WC_WR_FLUSH_ERR);
            }
        }
    }

    private ArrayDeque<Entry> queueOf(long cq) {
        return queues.computeIfAbsent(cq, _ -> new ArrayDeque<>());
    }

    private void push(long cq, long qp, long workId, int status) {
        queueOf(cq).add(new Entry(workId, status, qp, 0, () -> {}));
        if (armed.remove(cq)) {
            verbs.notifyQueue(cq);
        }
    }
}

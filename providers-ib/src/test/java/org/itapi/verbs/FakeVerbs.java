package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToIntBiFunction;

/**
 * Stands in for libibverbs and librdmacm, for faults that the lab's devices cannot produce. It has one InfiniBand
 * device on the loopback address, answers as a willing peer would unless told otherwise, and notes every use of a
 * pointer that is not live. No data moves.
 */
final class FakeVerbs implements Library {
    static final String DEVICE = "fake0";
    private static final int EFD_SEMAPHORE = 1;
    private static final Set<Call> LIBC = EnumSet.range(Call.EVENTFD, Call.STRERROR);

    /** What went wrong in the provider's use of this library. */
    final List<String> misuses = new CopyOnWriteArrayList<>();
    /** Calls that the peer or the kernel never answers with an event. */
    final Set<Call> silent = ConcurrentHashMap.newKeySet();

    final FakeDataPath data = new FakeDataPath(this);
    final Map<String, String> status = new ConcurrentHashMap<>(Map.of("CapEff", "0", "VmPin", "48 kB"));

    /** Sees each call first, and returns an errno value to fail it with, or 0. */
    volatile ToIntBiFunction<Call, long[]> interceptor = (call, arguments) -> 0;

    volatile long lockLimit = -1;
    volatile int portState = C.IBV_PORT_ACTIVE;
    volatile boolean hasDevice = true;
    volatile boolean sendsLastWqeEvent;

    private final Library libc = new SystemLibrary();
    private final Arena arena = Arena.ofAuto();
    private final Map<Long, Thing> live = new HashMap<>();
    private final List<Long> order = new ArrayList<>();
    private final Set<Called> called = new HashSet<>();
    private final long device = memory(256);
    private final long cmContext = memory(512);
    private int nextNumber = 16;
    private boolean iwarp;

    private record Called(long id, Call call) {}

    private record Thing(Call madeBy, List<Long> parents, Mailbox mailbox) {}

    /** A queue of events behind a real descriptor. */
    private final class Mailbox {
        final int descriptor = (int) libc.invoke(Call.EVENTFD, 0, EFD_SEMAPHORE).value();
        final ArrayDeque<long[]> events = new ArrayDeque<>();

        void add(long... event) {
            events.add(event);
            Table.signal(descriptor);
        }

        long[] take() {
            if (!events.isEmpty()) {
                libc.invoke(Call.EVENTFD_READ, descriptor, memory(8));
            }
            return events.poll();
        }
    }

    FakeVerbs() {
        Mem.putBytes(device + Ibv.Device.NAME, DEVICE.getBytes(StandardCharsets.US_ASCII));
        Mem.putLong(cmContext + Ibv.Context.DEVICE, device);
    }

    /** Makes the device an iWARP card. Call it before an adapter is opened. */
    synchronized void becomeIwarp() {
        iwarp = true;
        Mem.putInt(device + Ibv.Device.TRANSPORT, C.IBV_TRANSPORT_IWARP);
    }

    /** Nothing is freed before this object is, so that a stale pointer is reported rather than followed into harm. */
    private long memory(long size) {
        return Mem.allocate(arena, size);
    }

    @Override
    public String processStatus(String field) {
        return status.getOrDefault(field, "");
    }

    @Override
    public Result invoke(Call call, long... arguments) {
        int errno = interceptor.applyAsInt(call, arguments);
        if (errno != 0) {
            return failed(call, errno);
        }
        if (call == Call.GETRLIMIT) {
            Mem.putLong(arguments[1], lockLimit);
            return new Result(0, 0);
        }
        if (LIBC.contains(call)) {
            return libc.invoke(call, arguments);
        }
        synchronized (this) {
            long value = call.name().startsWith("RDMA") ? connectionManager(call, arguments) : verbs(call, arguments);
            return value < 0 ? failed(call, (int) -value) : new Result(value, 0);
        }
    }

    private static Result failed(Call call, int errno) {
        return new Result(call.fails() == Call.Fails.NULL ? 0 : call.fails() == Call.Fails.NONZERO ? errno : -1, errno);
    }

    private long verbs(Call call, long[] a) {
        return switch (call) {
            case CALLOC -> make(call, a[1]);
            case IBV_GET_DEVICE_LIST -> set(make(call, 16), 0, hasDevice ? device : 0);
            case IBV_OPEN_DEVICE -> {
                long context = set(makeWithMailbox(call, Ibv.Context.ASYNC_FD), Ibv.Context.DEVICE, device);
                data.install(context);
                yield context;
            }
            case IBV_QUERY_DEVICE -> describeDevice(a[1]);
            case IBV_QUERY_PORT -> {
                use(a[0]);
                Mem.putInt(a[2] + Ibv.PortAttr.STATE, portState);
                Mem.putInt(a[2] + Ibv.PortAttr.ACTIVE_MTU, C.IBV_MTU_1024);
                Mem.putInt(a[2] + Ibv.PortAttr.MAX_MESSAGE, 1 << 30);
                Mem.putInt(a[2] + Ibv.PortAttr.GID_COUNT, 1);
                yield 0;
            }
            case _IBV_QUERY_GID_TABLE -> {
                Mem.putInt(a[1] + Ibv.GidEntry.PORT, 1);
                yield 1;
            }
            case IBV_ALLOC_PD, IBV_CREATE_SRQ, IBV_CREATE_AH -> make(call, 64, a[0]);
            case IBV_REG_MR, IBV_REG_MR_IOVA -> numbered(make(call, 64, a[0]), Ibv.Mr.LKEY, Ibv.Mr.RKEY);
            case IBV_ALLOC_MW -> numbered(make(call, 64, a[0]), Ibv.Mw.RKEY);
            case IBV_CREATE_COMP_CHANNEL -> makeWithMailbox(call, Ibv.CompChannel.FD, a[0]);
            case IBV_CREATE_CQ -> a[3] == 0 ? make(call, 64, a[0]) : make(call, 64, a[3], a[0]);
            case IBV_CREATE_QP -> {
                long sendCq = Mem.getLong(a[1] + Ibv.QpInitAttr.SEND_CQ);
                long receiveCq = Mem.getLong(a[1] + Ibv.QpInitAttr.RECV_CQ);
                long srq = Mem.getLong(a[1] + Ibv.QpInitAttr.SRQ);
                long qp = make(call, 128, a[0], sendCq, receiveCq, srq == 0 ? a[0] : srq);
                Mem.putInt(qp + Ibv.Qp.NUMBER, nextNumber++);
                data.created(qp, sendCq, receiveCq);
                yield qp;
            }
            case IBV_MODIFY_QP -> {
                if (use(a[0]) && Mem.getInt(a[1] + Ibv.QpAttr.STATE) == C.IBV_QPS_ERR) {
                    data.flush(a[0]);
                    if (sendsLastWqeEvent) {
                        raiseAsync(C.IBV_EVENT_QP_LAST_WQE_REACHED, a[0]);
                    }
                }
                yield 0;
            }
            case IBV_GET_ASYNC_EVENT -> {
                long[] event = take(a[0]);
                if (event != null) {
                    Mem.putInt(set(a[1], Ibv.AsyncEvent.ELEMENT, event[1]) + Ibv.AsyncEvent.EVENT, (int) event[0]);
                }
                yield event == null ? -C.EAGAIN : 0;
            }
            case IBV_GET_CQ_EVENT -> {
                long[] event = take(a[0]);
                if (event == null || !live.containsKey(event[0])) {
                    yield -C.EAGAIN;
                }
                Mem.putLong(a[1], event[0]);
                yield 0;
            }
            case FREE, IBV_FREE_DEVICE_LIST, IBV_CLOSE_DEVICE, IBV_DEALLOC_PD, IBV_DEREG_MR, IBV_DEALLOC_MW ->
                free(a[0]);
            case IBV_DESTROY_COMP_CHANNEL, IBV_DESTROY_CQ, IBV_DESTROY_SRQ, IBV_DESTROY_QP, IBV_DESTROY_AH ->
                free(a[0]);
            case IBV_EVENT_TYPE_STR, IBV_WC_STATUS_STR, IBV_ACK_ASYNC_EVENT, IBV_ACK_CQ_EVENTS -> 0;
            default -> use(a[0]) ? 0 : -C.EINVAL;
        };
    }

    private long connectionManager(Call call, long[] a) {
        switch (call) {
            case RDMA_CREATE_EVENT_CHANNEL -> {
                return makeWithMailbox(call, Rdma.EventChannel.FD);
            }
            case RDMA_CREATE_ID -> Mem.putLong(a[1], make(call, 512, a[0]));
            case RDMA_DESTROY_ID, RDMA_DESTROY_EVENT_CHANNEL -> free(a[0]);
            case RDMA_GET_CM_EVENT -> {
                return takeCmEvent(a[0], a[1]);
            }
            case RDMA_EVENT_STR, RDMA_ACK_CM_EVENT -> {}
            default -> {
                return use(a[0]) ? onId(call, a) : -C.EINVAL;
            }
        }
        return 0;
    }

    private long onId(Call call, long[] a) {
        long id = a[0];
        called.add(new Called(id, call));
        switch (call) {
            case RDMA_BIND_ADDR -> {
                InetSocketAddress address = Sockets.at(a[1]);
                if (!address.getAddress().equals(InetAddress.getLoopbackAddress())) {
                    return -C.ENODEV;
                }
                bind(id);
            }
            case RDMA_RESOLVE_ADDR -> {
                bind(id);
                answer(call, id, C.RDMA_CM_EVENT_ADDR_RESOLVED);
            }
            case RDMA_RESOLVE_ROUTE -> answer(call, id, C.RDMA_CM_EVENT_ROUTE_RESOLVED);
            case RDMA_CONNECT ->
                answer(call, id, iwarp ? C.RDMA_CM_EVENT_ESTABLISHED : C.RDMA_CM_EVENT_CONNECT_RESPONSE);
            case RDMA_ACCEPT -> answer(call, id, C.RDMA_CM_EVENT_ESTABLISHED);
            case RDMA_DISCONNECT -> answer(call, id, C.RDMA_CM_EVENT_DISCONNECTED);
            case RDMA_INIT_QP_ATTR -> Mem.putInt(a[2], C.IBV_QP_STATE);
            default -> {}
        }
        return 0;
    }

    private void bind(long id) {
        Mem.putLong(id + Rdma.CmId.VERBS, cmContext);
        Mem.putByte(id + Rdma.CmId.PORT, 1);
        Sockets.put(id + Rdma.CmId.SOURCE, new InetSocketAddress(InetAddress.getLoopbackAddress(), 7000));
        Sockets.put(id + Rdma.CmId.DESTINATION, new InetSocketAddress(InetAddress.getLoopbackAddress(), 7001));
    }

    private void answer(Call call, long id, int type) {
        if (!silent.contains(call)) {
            raiseCm(id, type, 0);
        }
    }

    /** Queues a connection manager's event. A request brings a new identifier, with {@code id} as its listener. */
    synchronized void raiseCm(long id, int type, int eventStatus) {
        if (live.containsKey(id)) {
            live.get(live.get(id).parents().getFirst()).mailbox().add(id, type, eventStatus);
        }
    }

    private long takeCmEvent(long channel, long out) {
        long[] queued = take(channel);
        if (queued == null || !live.containsKey(queued[0])) {
            return -C.EAGAIN;
        }
        long event = set(memory(Rdma.CmEvent.SIZE), Rdma.CmEvent.ID, queued[0]);
        if (queued[1] == C.RDMA_CM_EVENT_CONNECT_REQUEST) {
            long request = make(Call.RDMA_CREATE_ID, 512, channel);
            bind(request);
            set(set(event, Rdma.CmEvent.LISTEN_ID, queued[0]), Rdma.CmEvent.ID, request);
        }
        Mem.putInt(event + Rdma.CmEvent.EVENT, (int) queued[1]);
        Mem.putInt(event + Rdma.CmEvent.STATUS, (int) queued[2]);
        Mem.putByte(event + Rdma.CmEvent.CONN + Rdma.ConnParam.RESPONDER_RESOURCES, 16);
        Mem.putByte(event + Rdma.CmEvent.CONN + Rdma.ConnParam.INITIATOR_DEPTH, 16);
        Mem.putLong(out, event);
        return 0;
    }

    /** Queues an asynchronous event about a queue pair, a queue or a port's number. */
    synchronized void raiseAsync(int type, long element) {
        live.get(newest(Call.IBV_OPEN_DEVICE)).mailbox().add(type, element);
    }

    synchronized void notifyQueue(long cq) {
        Mailbox mailbox = live.get(live.get(cq).parents().getFirst()).mailbox();
        if (mailbox != null) {
            mailbox.add(cq);
        }
    }

    synchronized boolean hasCalled(long id, Call call) {
        return called.contains(new Called(id, call));
    }

    synchronized boolean hasNoCmEvents() {
        return live.get(newest(Call.RDMA_CREATE_EVENT_CHANNEL)).mailbox().events.isEmpty();
    }

    /** Returns the live object of a kind that was made last. */
    synchronized long newest(Call madeBy) {
        return order.reversed().stream()
                .filter(address ->
                        live.containsKey(address) && live.get(address).madeBy() == madeBy)
                .findFirst()
                .orElseThrow();
    }

    /** Returns the calls that made the objects that are still live. */
    synchronized List<Call> leaks() {
        return live.values().stream().map(Thing::madeBy).sorted().toList();
    }

    /** Tells whether a pointer is live, and notes a misuse if not. */
    synchronized boolean use(long address) {
        if (!live.containsKey(address)) {
            misuses.add("a freed or unknown pointer was used at " + Arrays.toString(new Throwable().getStackTrace()));
        }
        return live.containsKey(address);
    }

    private long make(Call call, long size, long... parents) {
        Arrays.stream(parents).forEach(this::use);
        long address = memory(size);
        live.put(address, new Thing(call, Arrays.stream(parents).boxed().toList(), null));
        order.add(address);
        if (call == Call.IBV_CREATE_QP || call == Call.IBV_CREATE_CQ || call == Call.IBV_CREATE_SRQ) {
            data.adopt(address);
        }
        return address;
    }

    private long makeWithMailbox(Call call, long descriptorOffset, long... parents) {
        long address = make(call, 512, parents);
        var mailbox = new Mailbox();
        live.put(address, new Thing(call, live.get(address).parents(), mailbox));
        Mem.putInt(address + descriptorOffset, mailbox.descriptor);
        return address;
    }

    private long[] take(long owner) {
        return use(owner) ? live.get(owner).mailbox().take() : null;
    }

    private long free(long address) {
        if (use(address)) {
            Thing thing = live.remove(address);
            if (live.values().stream().anyMatch(other -> other.parents().contains(address))) {
                misuses.add("what " + thing.madeBy() + " made was freed before its children");
            }
            if (thing.mailbox() != null) {
                libc.invoke(Call.CLOSE, thing.mailbox().descriptor);
            }
        }
        return 0;
    }

    private long numbered(long object, long... keyOffsets) {
        int key = nextNumber++ << 8;
        Arrays.stream(keyOffsets).forEach(offset -> Mem.putInt(object + offset, key));
        return object;
    }

    private static long set(long object, long offset, long value) {
        Mem.putLong(object + offset, value);
        return object;
    }

    private static long describeDevice(long attr) {
        for (long member = Ibv.DeviceAttr.MAX_QP; member <= Ibv.DeviceAttr.MAX_SRQ_SGE; member += Integer.BYTES) {
            Mem.putInt(attr + member, 1 << 16);
        }
        Mem.putLong(attr + Ibv.DeviceAttr.MAX_MR_SIZE, -1);
        Mem.putInt(attr + Ibv.DeviceAttr.FLAGS, C.IBV_DEVICE_MEM_WINDOW | C.IBV_DEVICE_MEM_WINDOW_TYPE_2B);
        Mem.putByte(attr + Ibv.DeviceAttr.PORT_COUNT, 1);
        return 0;
    }
}

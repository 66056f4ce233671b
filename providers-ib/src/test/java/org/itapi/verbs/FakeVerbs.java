package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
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
 * Stands in for libibverbs and librdmacm, for faults that the lab's devices cannot produce. It has one device
 * on the loopback address, with a {@link Personality}. It answers as a willing peer would unless told otherwise, and notes every use of a
 * pointer that is not live. Data moves only where a test delivers it.
 */
final class FakeVerbs implements Library {
    static final String DEVICE = "fake0";
    static final String OTHER_DEVICE = "fake1";
    private static final int EFD_SEMAPHORE = 1;
    private static final Gid GID = new Gid(0, 0xffff7f000001L);
    private static final Set<Call> LIBC = EnumSet.range(Call.EVENTFD, Call.STRERROR);

    /** What went wrong in the provider's use of this library. */
    final List<String> misuses = new CopyOnWriteArrayList<>();
    /** Calls that the peer or the kernel never answers with an event. */
    final Set<Call> silent = ConcurrentHashMap.newKeySet();

    /** The functions that the installed libraries are too old for. */
    final Set<Call> missing = ConcurrentHashMap.newKeySet();

    final Personality personality;
    final FakeDataPath data = new FakeDataPath(this);
    final Map<String, String> status = new ConcurrentHashMap<>(Map.of("CapEff", "0", "VmPin", "48 kB"));

    /** Sees each call first, and returns an errno value to fail it with, or 0. */
    volatile ToIntBiFunction<Call, long[]> interceptor = (call, arguments) -> 0;

    volatile long lockLimit = -1;
    volatile int portState = C.IBV_PORT_ACTIVE;
    volatile boolean hasDevice = true;
    volatile boolean sendsLastWqeEvent;
    /** Whether a device with no address is listed first. */
    volatile boolean hasOtherDevice;
    /** Whether the routing table picks that other device, for an identifier that is not bound. */
    volatile boolean routesElsewhere;
    /** The ports after the first are down, and have the least MTU. */
    volatile int portCount = 1;

    volatile int gidsOfAPort = 1;
    volatile int pageSize = 4096;
    /** Memory that the kernel cannot pin for writing. */
    volatile long readOnlyAddress;

    volatile Personality.Depths peerDepths = new Personality.Depths(16, 16);
    volatile byte[] peerData = {};

    private final Library libc = new SystemLibrary();
    private final Arena arena = Arena.ofAuto();
    private final Map<Long, Thing> live = new HashMap<>();
    private final List<Long> order = new ArrayList<>();
    private final Set<Called> called = new HashSet<>();
    private final long device = memory(1024);
    private final long otherDevice = memory(1024);
    private final long cmContext = memory(512);
    private final long otherContext = memory(512);
    private final Map<Long, Personality.Depths> ownDepths = new HashMap<>();
    private int nextNumber = 16;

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
        this(Personality.MLX4);
    }

    FakeVerbs(Personality personality) {
        this.personality = personality;
        Mem.putBytes(device + Ibv.Device.NAME, DEVICE.getBytes(StandardCharsets.US_ASCII));
        Mem.putBytes(otherDevice + Ibv.Device.NAME, OTHER_DEVICE.getBytes(StandardCharsets.US_ASCII));
        Mem.putInt(device + Ibv.Device.TRANSPORT, personality.iwarp ? C.IBV_TRANSPORT_IWARP : C.IBV_TRANSPORT_IB);
        Mem.putLong(cmContext + Ibv.Context.DEVICE, device);
        Mem.putLong(otherContext + Ibv.Context.DEVICE, otherDevice);
    }

    /** Gives the device a folder like its own in sysfs. */
    void setFolder(Path folder) {
        Mem.putBytes(device + Ibv.Device.FOLDER, folder.toString().getBytes(StandardCharsets.UTF_8));
    }

    /** Nothing is freed before this object is, so that a stale pointer is reported rather than followed into harm. */
    private long memory(long size) {
        return Mem.allocate(arena, size);
    }

    @Override
    public boolean has(Call call) {
        return !missing.contains(call);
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
        if (missing.contains(call)) {
            misuses.add(call + " is not in the library");
        }
        if (call == Call.GETPAGESIZE) {
            return new Result(pageSize, 0);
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
            case IBV_GET_DEVICE_LIST ->
                hasOtherDevice
                        ? set(set(make(call, 24), 0, otherDevice), 8, device)
                        : set(make(call, 16), 0, hasDevice ? device : 0);
            case IBV_OPEN_DEVICE -> {
                long context = set(makeWithMailbox(call, Ibv.Context.ASYNC_FD), Ibv.Context.DEVICE, a[0]);
                Mem.putInt(context + Ibv.Context.VECTOR_COUNT, 4);
                data.install(context);
                yield context;
            }
            case IBV_QUERY_DEVICE -> describeDevice(a[1]);
            case IBV_QUERY_PORT -> {
                use(a[0]);
                Mem.putInt(a[2] + Ibv.PortAttr.STATE, a[1] == 1 ? portState : C.IBV_PORT_DOWN);
                Mem.putInt(a[2] + Ibv.PortAttr.ACTIVE_MTU, a[1] == 1 ? C.IBV_MTU_1024 : 1);
                Mem.putInt(a[2] + Ibv.PortAttr.MAX_MESSAGE, 1 << 30);
                Mem.putInt(a[2] + Ibv.PortAttr.GID_COUNT, gidsOfAPort);
                yield 0;
            }
            case _IBV_QUERY_GID_TABLE -> {
                Mem.putInt(a[1] + Ibv.GidEntry.PORT, 1);
                GID.put(a[1] + Ibv.GidEntry.GID);
                // libibverbs/cmd_ioctl.h, fill_attr_out.
                yield a[2] * a[4] > 0xffff ? -C.EINVAL : 1;
            }
            case IBV_QUERY_GID -> {
                (a[1] == 1 && a[2] == 0 ? GID : new Gid(0, 0)).put(a[3]);
                yield 0;
            }
            case IBV_ALLOC_PD, IBV_CREATE_SRQ, IBV_CREATE_AH -> make(call, 64, a[0]);
            case IBV_REG_MR, IBV_REG_MR_IOVA, IBV_REG_MR_IOVA2 -> {
                // include/rdma/ib_verbs.h, ib_access_writable.
                boolean writable = (a[a.length - 1] & (C.IBV_ACCESS_LOCAL_WRITE | C.IBV_ACCESS_MW_BIND)) != 0;
                yield writable && a[1] == readOnlyAddress
                        ? -C.EFAULT
                        : numbered(make(Call.IBV_REG_MR, 64, a[0]), Ibv.Mr.LKEY, Ibv.Mr.RKEY);
            }
            case IBV_ALLOC_MW ->
                personality.makesWindows() ? numbered(make(call, 64, a[0]), Ibv.Mw.RKEY) : -C.EOPNOTSUPP;
            case IBV_CREATE_COMP_CHANNEL -> makeWithMailbox(call, Ibv.CompChannel.FD, a[0]);
            case IBV_CREATE_CQ -> a[3] == 0 ? make(call, 64, a[0]) : make(call, 64, a[3], a[0]);
            case IBV_CREATE_QP -> {
                long cap = a[1] + Ibv.QpInitAttr.CAP;
                int sends = Mem.getInt(cap + Ibv.QpCap.MAX_SEND_WR);
                if (!personality.takesPair(
                        sends, Mem.getInt(cap + Ibv.QpCap.MAX_SEND_SGE), Mem.getInt(cap + Ibv.QpCap.MAX_INLINE))) {
                    yield -C.EINVAL;
                }
                long sendCq = Mem.getLong(a[1] + Ibv.QpInitAttr.SEND_CQ);
                long receiveCq = Mem.getLong(a[1] + Ibv.QpInitAttr.RECV_CQ);
                long srq = Mem.getLong(a[1] + Ibv.QpInitAttr.SRQ);
                long qp = make(call, 128, a[0], sendCq, receiveCq, srq == 0 ? a[0] : srq);
                Mem.putInt(qp + Ibv.Qp.NUMBER, nextNumber++);
                data.created(qp, sendCq, receiveCq, srq, sends);
                yield qp;
            }
            case IBV_MODIFY_QP -> {
                if (!use(a[0]) || !data.modify(a[0], a[1], (int) a[2])) {
                    yield -C.EINVAL;
                }
                if (Mem.getInt(a[1] + Ibv.QpAttr.STATE) == C.IBV_QPS_ERR) {
                    data.flush(a[0]);
                    if (sendsLastWqeEvent) {
                        raiseAsync(C.IBV_EVENT_QP_LAST_WQE_REACHED, a[0]);
                    }
                }
                yield 0;
            }
            case IBV_QUERY_QP -> {
                Mem.putInt(a[1] + Ibv.QpAttr.STATE, data.pair(a[0]).state);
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
            case RDMA_CREATE_ID -> Mem.putLong(a[1], set(make(call, 512, a[0]), Rdma.CmId.PORT_SPACE, a[3]));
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
                boolean elsewhere = routesElsewhere && !hasCalled(id, Call.RDMA_BIND_ADDR);
                bind(id);
                set(id, Rdma.CmId.VERBS, elsewhere ? otherContext : cmContext);
                answer(call, id, C.RDMA_CM_EVENT_ADDR_RESOLVED);
            }
            case RDMA_RESOLVE_ROUTE -> answer(call, id, C.RDMA_CM_EVENT_ROUTE_RESOLVED);
            case RDMA_CONNECT -> {
                ownDepths.put(
                        id,
                        new Personality.Depths(
                                Mem.getByte(a[1] + Rdma.ConnParam.RESPONDER_RESOURCES),
                                Mem.getByte(a[1] + Rdma.ConnParam.INITIATOR_DEPTH)));
                boolean isLookup = Mem.getInt(id + Rdma.CmId.PORT_SPACE) == C.RDMA_PS_UDP;
                answer(
                        call,
                        id,
                        personality.iwarp || isLookup ? C.RDMA_CM_EVENT_ESTABLISHED : C.RDMA_CM_EVENT_CONNECT_RESPONSE);
            }
            case RDMA_ACCEPT -> answer(call, id, C.RDMA_CM_EVENT_ESTABLISHED);
            case RDMA_DISCONNECT -> answer(call, id, C.RDMA_CM_EVENT_DISCONNECTED);
            case RDMA_INIT_QP_ATTR -> {
                // core/iwcm.c, iw_cm_init_qp_attr: on iWARP, RTR comes with all rights too.
                int state = Mem.getInt(a[1] + Ibv.QpAttr.STATE);
                boolean hasRights = state == C.IBV_QPS_INIT || (state == C.IBV_QPS_RTR && personality.iwarp);
                Mem.putInt(a[1] + Ibv.QpAttr.ACCESS, C.IBV_ACCESS_REMOTE_READ | C.IBV_ACCESS_REMOTE_WRITE);
                Mem.putInt(a[2], C.IBV_QP_STATE | (hasRights ? C.IBV_QP_ACCESS_FLAGS : 0));
            }
            default -> {}
        }
        return 0;
    }

    private void bind(long id) {
        Mem.putLong(id + Rdma.CmId.VERBS, cmContext);
        Mem.putByte(id + Rdma.CmId.PORT, 1);
        GID.put(id + Rdma.CmId.SGID);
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
        Personality.Depths own = ownDepths.get(queued[0]);
        Personality.Depths depths = own == null ? personality.request(peerDepths) : personality.reply(own, peerDepths);
        long conn = event + Rdma.CmEvent.CONN;
        Mem.putByte(conn + Rdma.ConnParam.INITIATOR_DEPTH, depths.inbound());
        Mem.putByte(conn + Rdma.ConnParam.RESPONDER_RESOURCES, depths.outbound());
        set(conn, Rdma.ConnParam.DATA, memory(256));
        Mem.putBytes(Mem.getLong(conn + Rdma.ConnParam.DATA), peerData);
        Mem.putByte(conn + Rdma.ConnParam.DATA_LENGTH, peerData.length + personality.strayBytes());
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

    synchronized boolean isRegistered(int key) {
        return live.entrySet().stream()
                .anyMatch(thing -> thing.getValue().madeBy() == Call.IBV_REG_MR
                        && Mem.getInt(thing.getKey() + Ibv.Mr.LKEY) == key);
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

    private long describeDevice(long attr) {
        for (long member = Ibv.DeviceAttr.MAX_QP; member <= Ibv.DeviceAttr.MAX_SRQ_SGE; member += Integer.BYTES) {
            Mem.putInt(attr + member, 1 << 16);
        }
        Mem.putLong(attr + Ibv.DeviceAttr.MAX_MR_SIZE, -1);
        Mem.putInt(attr + Ibv.DeviceAttr.FLAGS, C.IBV_DEVICE_MEM_WINDOW | C.IBV_DEVICE_MEM_WINDOW_TYPE_2B);
        Mem.putInt(attr + Ibv.DeviceAttr.VENDOR_ID, personality.vendor);
        Mem.putInt(attr + Ibv.DeviceAttr.VENDOR_PART_ID, personality.part);
        Mem.putInt(attr + Ibv.DeviceAttr.MAX_QP_WR, Personality.MAX_QP_WR);
        Mem.putInt(attr + Ibv.DeviceAttr.MAX_SGE, Personality.MAX_SGE);
        Mem.putByte(attr + Ibv.DeviceAttr.PORT_COUNT, portCount);
        return 0;
    }
}

package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.itapi.Capability;
import org.itapi.EndpointOptions;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.Status;
import org.itapi.Transport;

/** An open device context, and the facts about it that never change. Each adapter has its own. */
final class Card implements AutoCloseable {
    private static final int DEFAULT_INLINE = 64;
    // Beyond two entries for each of a dispatcher's places, for the provider's own.
    static final int SPARE_COMPLETIONS = 16;

    final Native c;
    final String name;
    final Owned context;
    final Table table;
    final Transport transport;
    final Settings settings;
    final Sysfs sysfs;
    final int pageSize;

    /** The completion flag that says a message invalidated a key. */
    final int invalidatedFlag;

    final int portCount;
    final int vectorCount;
    final Map<Limit, Long> limits;
    final Set<Capability> capabilities;
    final int maxSharedGather;

    private final Driver driver;

    /** Opens the device of that name. */
    Card(Native c, String name, Settings settings) {
        this.c = c;
        this.settings = settings;
        pageSize = (int) c.attempt(Call.GETPAGESIZE).value();
        this.name = name;
        try (var undo = new Undo();
                Arena arena = Arena.ofConfined()) {
            context = undo.add(c.own(() -> open(c, name), Call.IBV_CLOSE_DEVICE));
            table = new Table(context.address());
            long device = Mem.getLong(context.address() + Ibv.Context.DEVICE);
            sysfs = new Sysfs(Path.of(Mem.getString(device + Ibv.Device.FOLDER)));
            transport = switch (Mem.getInt(device + Ibv.Device.TRANSPORT)) {
                case C.IBV_TRANSPORT_IB -> Transport.INFINIBAND;
                case C.IBV_TRANSPORT_IWARP -> Transport.IWARP;
                default ->
                    throw new ItException(
                            Status.ADAPTER_UNAVAILABLE,
                            name
                                    + " is neither InfiniBand, RoCE nor iWARP, so it has no reliable connections. Use another adapter.");
            };
            long attr = Mem.allocate(arena, Ibv.DeviceAttr.SIZE);
            c.call("query " + name, Call.IBV_QUERY_DEVICE, context.address(), attr);
            driver = Driver.of(
                    Mem.getInt(attr + Ibv.DeviceAttr.VENDOR_ID), Mem.getInt(attr + Ibv.DeviceAttr.VENDOR_PART_ID));
            invalidatedFlag = C.IBV_WC_WITH_INV | (has(Quirk.KERNELS_INVALIDATE_FLAG) ? C.IBV_WC_IP_CSUM_OK : 0);
            vectorCount = Math.max(1, Mem.getInt(context.address() + Ibv.Context.VECTOR_COUNT));
            portCount = Mem.getByte(attr + Ibv.DeviceAttr.PORT_COUNT);
            maxSharedGather = Mem.getInt(attr + Ibv.DeviceAttr.MAX_SRQ_SGE);
            settings.checkAgainst(this);
            try (var trials = new Trials(this)) {
                capabilities = Collections.unmodifiableSet(findCapabilities(attr, trials));
                limits = Collections.unmodifiableMap(findLimits(attr, trials, arena));
            }
            undo.keep();
        }
    }

    /** Returns the names of the devices that libibverbs has a driver for. */
    static List<String> names(Native c) {
        var names = new ArrayList<String>();
        withDevices(c, device -> names.add(nameOf(device)));
        return names;
    }

    /** Returns the name of the device behind any context, ours or librdmacm's. */
    static String nameOfContext(long context) {
        return nameOf(Mem.getLong(context + Ibv.Context.DEVICE));
    }

    private static String nameOf(long device) {
        return Mem.getString(device + Ibv.Device.NAME);
    }

    private static void withDevices(Native c, LongConsumer action) {
        Library.Result list = c.attempt(Call.IBV_GET_DEVICE_LIST, 0);
        if (list.errno() == C.ENOSYS) {
            return; // The kernel has no RDMA support loaded.
        }
        if (list.errno() != 0) {
            throw new ItException(c.failure("list RDMA devices", Call.IBV_GET_DEVICE_LIST.symbol(), list.errno()));
        }
        try {
            for (long entry = list.value(); Mem.getLong(entry) != 0; entry += Long.BYTES) {
                action.accept(Mem.getLong(entry));
            }
        } finally {
            c.tidy(Call.IBV_FREE_DEVICE_LIST, list.value());
        }
    }

    private static long open(Native c, String name) {
        long[] context = {0};
        withDevices(c, device -> {
            if (context[0] == 0 && nameOf(device).equals(name)) {
                context[0] = open(c, name, device);
            }
        });
        if (context[0] == 0) {
            throw new ItException(
                    Status.ADAPTER_UNAVAILABLE,
                    "There is no RDMA device named " + name + ". Those there are: " + names(c) + ".");
        }
        return context[0];
    }

    private static long open(Native c, String name, long device) {
        Library.Result opened = c.attempt(Call.IBV_OPEN_DEVICE, device);
        String function = Call.IBV_OPEN_DEVICE.symbol();
        return switch (opened.errno()) {
            case 0 -> opened.value();
            // Denied its device file, libibverbs looks for another in /dev/char, and reports that it found none.
            case C.ENOENT ->
                throw new ItException(c.failure(
                        Status.PERMISSION_DENIED,
                        "open " + name,
                        function,
                        C.ENOENT,
                        "This user needs read and write permission on /dev/infiniband/"
                                + Mem.getString(device + Ibv.Device.FILE_NAME) + ", which must exist."));
            default -> throw new ItException(c.failure("open " + name, function, opened.errno()));
        };
    }

    boolean isIwarp() {
        return transport == Transport.IWARP;
    }

    boolean has(Capability capability) {
        return capabilities.contains(capability);
    }

    boolean has(Quirk quirk) {
        return driver.has(quirk);
    }

    /** Returns the flag that lets windows be linked to a region, or 0 if there are none. */
    int bindFlag() {
        return has(Capability.WIDE_WINDOWS) || has(Capability.NARROW_WINDOWS) ? C.IBV_ACCESS_MW_BIND : 0;
    }

    /** Returns the places that a send queue needs beyond its depth: one for the runtime, and those of closers. */
    int spareSends() {
        return 1 + (settings.signalEvery() > 1 ? SilentRun.CLOSERS : 0);
    }

    int limit(Limit limit) {
        return Math.toIntExact(limits.getOrDefault(limit, 0L));
    }

    /** Returns a {@code struct ibv_port_attr} in the arena. */
    long queryPort(Arena arena, int port) {
        long attr = Mem.allocate(arena, Ibv.PortAttr.ROOM);
        c.call("query port " + port + " of " + name, Call.IBV_QUERY_PORT, context.address(), port, attr);
        return attr;
    }

    /** Converts an {@code enum ibv_mtu} to bytes. */
    static int mtuBytes(int code) {
        return code == 0 ? 0 : 128 << code;
    }

    Owned createZone() {
        return c.own(
                () -> c.call("make a zone on " + name, Call.IBV_ALLOC_PD, context.address()),
                Call.IBV_DEALLOC_PD,
                context);
    }

    private Set<Capability> findCapabilities(long attr, Trials trials) {
        int flags = Mem.getInt(attr + Ibv.DeviceAttr.FLAGS);
        var found = EnumSet.noneOf(Capability.class);
        if (has(Quirk.IGNORES_ENDPOINT_RIGHTS)) {
            found.add(Capability.NO_ENDPOINT_RIGHTS);
        }
        if (isIwarp()) {
            // No device attribute tells of RFC 7306, and librdmacm leaves the MPA options to the driver.
            if (!has(Quirk.LENGTHENS_PRIVATE_DATA)) {
                found.add(Capability.EXACT_PRIVATE_DATA);
            }
            if (!has(Quirk.SINK_NEEDS_NO_RIGHT)) {
                found.add(Capability.READ_SINK_NEEDS_REMOTE_WRITE);
            }
        } else {
            Collections.addAll(
                    found,
                    Capability.IMMEDIATE_DATA,
                    Capability.THREE_WAY_HANDSHAKE,
                    Capability.FABRIC_OPTIONS,
                    Capability.RECEIVER_RETRY);
            if (c.has(Call.IBV_REG_MR_IOVA)) {
                found.add(Capability.ZERO_BASED_REGIONS);
            }
            if (Mem.getInt(attr + Ibv.DeviceAttr.MAX_AH) > 0) {
                found.add(Capability.DATAGRAMS);
                if (Mem.getInt(attr + Ibv.DeviceAttr.MAX_MCAST_GRP) > 0) {
                    found.add(Capability.MULTICAST);
                }
            }
        }
        if (Mem.getInt(attr + Ibv.DeviceAttr.ATOMIC_CAP) != C.IBV_ATOMIC_NONE) {
            found.add(Capability.ATOMICS);
        }
        if (Mem.getInt(attr + Ibv.DeviceAttr.MAX_MW) > 0 && (flags & C.IBV_DEVICE_MEM_WINDOW) != 0) {
            if (trials.hasWindows(C.IBV_MW_TYPE_1)) {
                found.add(Capability.WIDE_WINDOWS);
            }
            if ((flags & (C.IBV_DEVICE_MEM_WINDOW_TYPE_2A | C.IBV_DEVICE_MEM_WINDOW_TYPE_2B)) != 0
                    && trials.hasWindows(C.IBV_MW_TYPE_2)) {
                Collections.addAll(
                        found, Capability.NARROW_WINDOWS, Capability.ZERO_BASED_WINDOWS, Capability.REMOTE_UNLINK);
            }
        }
        if (Mem.getInt(attr + Ibv.DeviceAttr.MAX_SRQ) > 0) {
            found.add(Capability.SHARED_RECEIVE_QUEUES);
            if ((flags & C.IBV_DEVICE_SRQ_RESIZE) != 0) {
                found.add(Capability.SHARED_QUEUE_RESIZE);
            }
        }
        return found;
    }

    private Map<Limit, Long> findLimits(long attr, Trials trials, Arena arena) {
        long messageSize = Integer.MAX_VALUE;
        long mtu = Long.MAX_VALUE;
        for (long port : portsThatCount(arena)) {
            messageSize = Math.min(messageSize, unsigned(port + Ibv.PortAttr.MAX_MESSAGE));
            mtu = Math.min(mtu, mtuBytes(Mem.getInt(port + Ibv.PortAttr.ACTIVE_MTU)));
        }
        long regionSize = Mem.getLong(attr + Ibv.DeviceAttr.MAX_MR_SIZE);
        long gather = unsigned(attr + Ibv.DeviceAttr.MAX_SGE);
        long readGather = unsigned(attr + Ibv.DeviceAttr.MAX_SGE_RD);
        var found = new EnumMap<Limit, Long>(Limit.class);
        found.put(Limit.MESSAGE_SIZE, messageSize);
        found.put(Limit.REGION_SIZE, regionSize < 0 ? Long.MAX_VALUE : regionSize);
        found.put(Limit.REGIONS, unsigned(attr + Ibv.DeviceAttr.MAX_MR));
        found.put(Limit.WINDOWS, bindFlag() != 0 ? unsigned(attr + Ibv.DeviceAttr.MAX_MW) : 0);
        found.put(Limit.ENDPOINTS, unsigned(attr + Ibv.DeviceAttr.MAX_QP));
        int inline = findInlineSize(trials);
        int requests = Mem.getInt(attr + Ibv.DeviceAttr.MAX_QP_WR);
        if (!has(Quirk.TRUE_QUEUE_DEPTH)) {
            requests = trials.queueSize(
                    requests, Math.clamp(gather, 1, EndpointOptions.defaults().gather()), inline);
        }
        found.put(Limit.QUEUE_DEPTH, (long) Math.max(0, requests - spareSends()));
        found.put(Limit.SHARED_QUEUE_DEPTH, unsigned(attr + Ibv.DeviceAttr.MAX_SRQ_WR));
        found.put(Limit.DISPATCHER_SIZE, (unsigned(attr + Ibv.DeviceAttr.MAX_CQE) - SPARE_COMPLETIONS) / 2);
        found.put(Limit.GATHER, gather);
        found.put(Limit.READ_GATHER, readGather > 0 ? readGather : isIwarp() ? 1 : gather);
        // These travel in one byte, and librdmacm reads 255 as "the most there is".
        found.put(Limit.INBOUND_READ_DEPTH, Math.min(254, unsigned(attr + Ibv.DeviceAttr.MAX_QP_RD_ATOM)));
        found.put(Limit.OUTBOUND_READ_DEPTH, Math.min(254, unsigned(attr + Ibv.DeviceAttr.MAX_QP_INIT_RD_ATOM)));
        // InfiniBand's messages have fixed sizes. On siw, a connect with 252 bytes never arrives.
        found.put(Limit.CONNECT_DATA, isIwarp() ? 251L : 56L);
        found.put(Limit.ACCEPT_DATA, isIwarp() ? 251L : 196L);
        found.put(Limit.REJECT_DATA, isIwarp() ? 251L : 148L);
        found.put(Limit.INLINE_DATA, (long) inline);
        if (has(Capability.DATAGRAMS)) {
            found.put(Limit.DATAGRAM_SIZE, mtu);
            found.put(Limit.LOOKUP_DATA, 136L);
        }
        return found;
    }

    /** Returns the attributes of the ports that are up, or of all if none is. A port that is down has a default MTU. */
    private List<Long> portsThatCount(Arena arena) {
        List<Long> all = IntStream.rangeClosed(1, portCount)
                .mapToObj(number -> queryPort(arena, number))
                .toList();
        List<Long> up = all.stream()
                .filter(port -> Mem.getInt(port + Ibv.PortAttr.STATE) == C.IBV_PORT_ACTIVE)
                .toList();
        return up.isEmpty() ? all : up;
    }

    private static long unsigned(long address) {
        return Integer.toUnsignedLong(Mem.getInt(address));
    }

    private int findInlineSize(Trials trials) {
        int wanted = settings.inlineSize().orElse(DEFAULT_INLINE);
        int possible = trials.inlineSize(wanted);
        if (possible < wanted && settings.inlineSize().isPresent()) {
            throw Settings.beyond(Settings.INLINE_SIZE, wanted, this, possible);
        }
        return possible;
    }

    @Override
    public void close() {
        context.close();
    }
}

package org.itapi.verbs;

import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import org.itapi.ItException;
import org.itapi.Status;

/** A librdmacm identifier: a listener, one end of a connection, or a lookup. Its calls are safe against its close. */
final class CmId implements AutoCloseable {
    /** How often a port that librdmacm picked may turn out to be taken. */
    static final int PORT_TRIES = 8;

    private final Native c;
    private final Owned id;
    private volatile Runnable beforeClose = () -> {};

    private CmId(Native c, Owned channel, LongSupplier make) {
        this.c = c;
        id = c.own(make, Call.RDMA_DESTROY_ID, channel);
    }

    static Owned createChannel(Native c) {
        return c.own(
                () -> {
                    Library.Result made = c.attempt(Call.RDMA_CREATE_EVENT_CHANNEL);
                    String purpose = "open the connection manager";
                    String function = Call.RDMA_CREATE_EVENT_CHANNEL.symbol();
                    return switch (made.errno()) {
                        case 0 -> made.value();
                        case C.ENODEV, C.ENOENT ->
                            throw new ItException(c.failure(
                                    Status.ADAPTER_UNAVAILABLE,
                                    purpose,
                                    function,
                                    made.errno(),
                                    "Run 'modprobe rdma_ucm', and give this user read and write permission on"
                                            + " /dev/infiniband/rdma_cm."));
                        default -> throw new ItException(c.failure(purpose, function, made.errno()));
                    };
                },
                Call.RDMA_DESTROY_EVENT_CHANNEL);
    }

    static CmId create(Native c, Owned channel, int portSpace) {
        return new CmId(c, channel, () -> {
            try (Arena arena = Arena.ofConfined()) {
                long out = Mem.allocate(arena, Long.BYTES);
                c.call("make a connection identifier", Call.RDMA_CREATE_ID, channel.address(), out, 0, portSpace);
                return Mem.getLong(out);
            }
        });
    }

    /** Takes over the identifier that came with a request. */
    static CmId adopt(Native c, Owned channel, long address) {
        return new CmId(c, channel, () -> address);
    }

    long address() {
        return id.address();
    }

    /** Sets what must be done while the address still names this identifier. */
    void beforeClose(Runnable action) {
        beforeClose = action;
    }

    /** Calls a function whose first argument is the identifier, and returns its errno or 0. */
    int errno(Call call, long... rest) {
        if (!id.tryHold()) {
            return C.ENOTCONN;
        }
        try {
            long[] arguments = new long[rest.length + 1];
            arguments[0] = id.address();
            System.arraycopy(rest, 0, arguments, 1, rest.length);
            return c.errno(call, arguments);
        } finally {
            id.release();
        }
    }

    void call(String purpose, Call call, long... rest) {
        int errno = errno(call, rest);
        if (errno != 0) {
            throw new ItException(c.failure(purpose, call.symbol(), errno));
        }
    }

    int bind(InetSocketAddress address) {
        try (Arena arena = Arena.ofConfined()) {
            return errno(Call.RDMA_BIND_ADDR, Sockets.toNative(arena, address));
        }
    }

    void setTrafficClass(int trafficClass) {
        try (Arena arena = Arena.ofConfined()) {
            long value = Mem.allocate(arena, 1);
            Mem.putByte(value, trafficClass);
            call("set the traffic class", Call.RDMA_SET_OPTION, C.RDMA_OPTION_ID, C.RDMA_OPTION_ID_TOS, value, 1);
        }
    }

    /** Returns a {@code struct rdma_conn_param} with private data. */
    static long parameters(Arena arena, byte[] privateData) {
        long parameters = Mem.allocate(arena, Rdma.ConnParam.SIZE + privateData.length);
        Mem.putBytes(parameters + Rdma.ConnParam.SIZE, privateData);
        Mem.putLong(parameters + Rdma.ConnParam.DATA, parameters + Rdma.ConnParam.SIZE);
        Mem.putByte(parameters + Rdma.ConnParam.DATA_LENGTH, privateData.length);
        return parameters;
    }

    /** Turns a request away and frees the identifier. The peer may have gone already, which changes nothing. */
    void reject(byte[] privateData) {
        try (Arena arena = Arena.ofConfined()) {
            long data = Mem.allocate(arena, privateData.length + 1L);
            Mem.putBytes(data, privateData);
            var _ = errno(Call.RDMA_REJECT, data, privateData.length);
        } finally {
            close();
        }
    }

    /** Returns the name of the device that the identifier is bound to, or an empty string. */
    String device() {
        return read(address -> {
            long context = Mem.getLong(address + Rdma.CmId.VERBS);
            return context == 0 ? "" : Card.nameOfContext(context);
        });
    }

    int port() {
        return read(address -> Mem.getByte(address + Rdma.CmId.PORT));
    }

    InetSocketAddress local() {
        return read(address -> Sockets.at(address + Rdma.CmId.SOURCE));
    }

    InetSocketAddress remote() {
        return read(address -> Sockets.at(address + Rdma.CmId.DESTINATION));
    }

    /** Reads from the {@code struct rdma_cm_id}. */
    <T> T read(LongFunction<T> reader) {
        id.hold();
        try {
            return reader.apply(id.address());
        } finally {
            id.release();
        }
    }

    @Override
    public void close() {
        beforeClose.run();
        id.close();
    }
}

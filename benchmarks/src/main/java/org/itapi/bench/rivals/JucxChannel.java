package org.itapi.bench.rivals;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.UcxUtils;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpRequest;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;

/** UCX's tagged messages through its Java binding, with receives posted ahead. The environment chooses the transport. */
final class JucxChannel implements Channel {
    private static final int RECEIVES = 32;

    private final UcpContext context = new UcpContext(new UcpParams().requestTagFeature());
    private final UcpWorker worker = context.newWorker(new UcpWorkerParams());

    /** A slot for each receive, and then one to send from. */
    private final ByteBuffer slots = ByteBuffer.allocateDirect((RECEIVES + 1) * Long.BYTES);

    private final long base = UcxUtils.getAddress(slots);
    private final UcpRequest[] receives = new UcpRequest[RECEIVES];
    private @Nullable UcpEndpoint endpoint;
    private long taken;
    private long posted;

    JucxChannel(@Nullable String client) {
        repost();
        if (client != null) {
            connect(client);
        }
    }

    @Override
    public String address() {
        ByteBuffer address = worker.getAddress();
        byte[] bytes = new byte[address.remaining()];
        address.get(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    @Override
    public void connect(String peer) {
        byte[] bytes = HexFormat.of().parseHex(peer);
        ByteBuffer address = ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
        endpoint = worker.newEndpoint(new UcpEndpointParams().setUcpAddress(address));
    }

    @Override
    public void send(long message) throws Exception {
        slots.putLong(RECEIVES * Long.BYTES, message);
        worker.progressRequest(Objects.requireNonNull(endpoint)
                .sendTaggedNonBlocking(base + RECEIVES * Long.BYTES, Long.BYTES, 0, null));
        repost();
    }

    @Override
    public boolean poll() throws Exception {
        worker.progress();
        for (; taken < posted && receives[slot(taken)].isCompleted(); taken++) {
            if (slots.getLong(slot(taken) * Long.BYTES) == PING) {
                // The repost waits until the answer is on its way.
                taken++;
                return true;
            }
        }
        repost();
        return false;
    }

    private void repost() {
        for (; posted < taken + RECEIVES; posted++) {
            long address = base + (long) slot(posted) * Long.BYTES;
            receives[slot(posted)] = worker.recvTaggedNonBlocking(address, Long.BYTES, 0, 0, null);
        }
    }

    private static int slot(long receive) {
        return (int) (receive % RECEIVES);
    }

    /** Leaves UCX's objects to the end of the process, because closing them waits for a peer that has gone. */
    @Override
    public void close() {}
}

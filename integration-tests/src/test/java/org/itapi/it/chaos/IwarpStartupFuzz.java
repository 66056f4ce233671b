package org.itapi.it.chaos;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import org.itapi.ConnectOptions;
import org.itapi.Counter;
import org.itapi.Endpoint;
import org.itapi.EndpointState;
import org.itapi.IwarpOptions;
import org.itapi.testing.Choices;
import org.itapi.testing.Deadline;
import org.itapi.testing.Fuzzer;
import org.itapi.testing.Node;
import org.junit.jupiter.params.provider.MethodSource;

/** MPA Requests, Replies and rejections of every revision, and the first FPDUs after them, with the victim in either role. */
class IwarpStartupFuzz extends Fuzzer {
    private static final Duration MOMENT = Duration.ofMillis(1);

    IwarpStartupFuzz() {
        super("iwarp");
    }

    @MethodSource("seeds")
    @FuzzTest
    void startup(byte[] input) throws IOException {
        fuzz(input);
    }

    @Override
    protected void play(Choices choices) throws IOException {
        IwarpOptions options = IwarpOptions.defaults().withPermissive(!choices.oneIn(4));
        if (choices.oneIn(4)) {
            options = options.withRevision(choices.oneIn(2) ? IwarpOptions.Revision.IETF : IwarpOptions.Revision.RDMAC);
        }
        Endpoint endpoint = victim.begin(Node.patient().withIwarp(options));
        if (choices.oneIn(2)) {
            respond(choices, endpoint);
        } else {
            initiate(choices, endpoint);
        }
        victim.finish();
    }

    private void initiate(Choices choices, Endpoint endpoint) throws IOException {
        byte[] request = frame("Req", choices);
        boolean damaged = choices.oneIn(3);
        long failed = failedHandshakes();
        try (var peer = new TcpPeer(victim.address)) {
            peer.write(damaged ? choices.damage(request) : request);
            if (damaged) {
                peer.shutdown();
            }
            Deadline.await(
                    "a request or a refusal", () -> victim.requests.pending() > 0 || failedHandshakes() > failed);
            victim.requests.drain(arrived -> arrived.accept(endpoint), 1);
            byte[] reply = peer.read(20);
            if (!damaged && reply.length == 20) {
                peer.write(traffic(choices, reply[16] < 0));
            }
            peer.finish();
        }
    }

    private void respond(Choices choices, Endpoint endpoint) throws IOException {
        try (var server = ServerSocketChannel.open().bind(new InetSocketAddress(Node.LOOPBACK, 0))) {
            server.configureBlocking(false);
            endpoint.connect(
                    (InetSocketAddress) server.getLocalAddress(),
                    ConnectOptions.defaults().withTimeout(Node.WAIT.multipliedBy(2)));
            // The victim may come twice: it retries with revision 1.
            for (var deadline = new Deadline("the connect's outcome"); !victim.hasEnded(MOMENT); deadline.check()) {
                SocketChannel socket = server.accept();
                if (socket != null) {
                    try (var peer = new TcpPeer(socket.socket())) {
                        reply(choices, endpoint, peer);
                    }
                }
            }
        }
    }

    private void reply(Choices choices, Endpoint endpoint, TcpPeer peer) throws IOException {
        byte[] request = peer.read(20);
        byte[] reply = frame("Rep", choices);
        if (choices.oneIn(3)) {
            peer.write(choices.damage(reply));
        } else {
            peer.write(reply);
            Deadline.await("the Reply to be read", () -> endpoint.state() != EndpointState.ACTIVE_PENDING1);
            peer.write(traffic(choices, request[16] < 0 || reply[17] == 0));
        }
        peer.finish();
    }

    private long failedHandshakes() {
        return victim.adapter.statistics().count(Counter.FAILED_HANDSHAKES);
    }

    private static byte[] frame(String kind, Choices choices) {
        int flags = choices.next() & (choices.oneIn(6) ? 0xff : 0xd0);
        int revision = (int) choices.mostly(2 - choices.below(3));
        int enhanced = (int) choices.number() & (choices.oneIn(4) ? -1 : 0xc00f_c00f);
        byte[] data = ByteBuffer.allocate(4 + (choices.oneIn(8) ? choices.below(520) : 0))
                .putInt(enhanced)
                .array();
        return TcpPeer.startupFrame(kind, flags, revision, choices.oneIn(8) ? new byte[0] : data);
    }

    private byte[] traffic(Choices choices, boolean markers) {
        var script = new FpduScript(choices, markers);
        script.ready(choices.below(3));
        for (int i = choices.below(4); i > 0; i--) {
            script.message(victim);
        }
        return script.take();
    }
}

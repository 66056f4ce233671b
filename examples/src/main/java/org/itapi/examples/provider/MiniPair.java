package org.itapi.examples.provider;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Objects;
import org.itapi.ConnectOptions;
import org.itapi.EndpointOptions;
import org.itapi.Failure;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.examples.provider.Frame.Kind;
import org.itapi.kit.Fault;
import org.itapi.kit.Slices;
import org.itapi.kit.SoftQueuePair;
import org.itapi.kit.SoftZone;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * One connection. An operation leaves only when the one before it has been answered, which gives order, fences and
 * flow control for nothing. Every method runs under the endpoint's lock, and none blocks.
 */
final class MiniPair extends SoftQueuePair {
    private final MiniDevice device;
    private @Nullable Wire wire;
    /** The peer's operation, until it is answered. A Send stays here while it waits for a receive. */
    private @Nullable Frame serving;

    private boolean established;

    MiniPair(MiniDevice device, SoftZone zone, QueuePairOwner owner) {
        super(zone, owner);
        this.device = device;
    }

    @Override
    public void connect(InetSocketAddress address, ConnectOptions options) {
        MiniDevice.requireLoopback(address.getAddress(), Status.UNREACHABLE);
        use(new Wire(device.wires, new Socket()), Frame.of(Kind.CONNECT, options.privateData()));
        wire().start(address);
    }

    @Override
    public void accept(IncomingConnection request, byte[] privateData) {
        use(((MiniAcceptor.Request) request).wire(), Frame.of(Kind.ACCEPT, privateData));
        establish(Frame.NO_DATA);
        // The peer may have given up while its request waited.
        step(true);
    }

    @Override
    public void disconnect() {
        hangUp(Frame.of(Kind.BYE, Frame.NO_DATA));
        end(null);
    }

    @Override
    public void abort(Failure cause) {
        fail(new Fault(cause));
    }

    @Override
    protected void transmit() {
        WorkRequest request = sends.awaited() == null ? sends.next() : null;
        if (request != null) {
            wire().send(frameOf(request));
            sends.sent(true);
        }
        sends.report();
    }

    @Override
    protected void receive() {
        for (Frame frame; !isEnded() && wire != null && (frame = wire.poll()) != null; ) {
            noteTraffic();
            switch (frame.kind()) {
                case CONNECT -> expect(false, frame);
                case ACCEPT -> {
                    expect(!established, frame);
                    establish(frame.data());
                }
                case REJECT -> {
                    expect(!established, frame);
                    hangUp(null);
                    endRejected(null, frame.data());
                }
                case SEND, SOLICITED_SEND, WRITE, READ -> {
                    expect(established && serving == null, frame);
                    serving = frame;
                }
                case DONE -> complete(frame);
                case BYE -> disconnect();
                case REFUSED, BROKEN -> {
                    hangUp(null);
                    end(new Fault(frame.failure()).blame(frame.kind() == Kind.REFUSED ? sends.awaited() : null));
                }
            }
        }
        if (serving != null && !isEnded()) {
            serve(serving);
        }
    }

    /** The wire drives this pair for each frame. Nothing does so for a Send that has since got its receive. */
    @Override
    protected boolean watch() {
        return serving != null && receives.available() > 0;
    }

    @Override
    protected void unwatch() {}

    @Override
    protected void fail(Fault fault) {
        hangUp(Frame.of(Kind.BROKEN, fault.failure()));
        end(fault);
    }

    @Override
    protected void closeTransport() {
        hangUp(Frame.of(Kind.BYE, Frame.NO_DATA));
    }

    private static Frame frameOf(WorkRequest request) {
        int length = (int) request.length();
        if (request.operation() == Operation.READ) {
            return new Frame(Kind.READ, request.key(), request.remoteAddress(), length, Frame.NO_DATA);
        }
        // The runtime posts nothing else that needs a capability which this adapter lacks.
        Kind send = request.flags().has(PostFlags.SOLICITED) ? Kind.SOLICITED_SEND : Kind.SEND;
        Kind kind = request.operation() == Operation.WRITE ? Kind.WRITE : send;
        byte[] data = new byte[length];
        Slices.gather(request, 0, MemorySegment.ofArray(data), 0, length);
        return new Frame(kind, request.key(), request.remoteAddress(), 0, data);
    }

    /** Carries out the peer's operation. The responder checks key, bounds and rights before a byte moves. */
    private void serve(Frame frame) {
        MemorySegment data = MemorySegment.ofArray(frame.data());
        byte[] answer = new byte[frame.wanted()];
        try {
            if (frame.kind() == Kind.WRITE) {
                responder.write(frame.key(), frame.address(), data, 0, data.byteSize());
            } else if (frame.kind() == Kind.READ) {
                responder.read(frame.key(), frame.address(), MemorySegment.ofArray(answer), 0, answer.length);
            } else {
                responder.allow(Operation.SEND);
                WorkRequest receive = receives.current();
                if (receive == null) {
                    return;
                }
                Slices.scatter(receive, 0, data, 0, data.byteSize());
                receives.complete(data.byteSize(), frame.kind() == Kind.SOLICITED_SEND ? WorkOwner.SOLICITED : 0, 0);
            }
            serving = null;
            wire().send(Frame.of(Kind.DONE, answer));
        } catch (Fault fault) {
            hangUp(Frame.of(Kind.REFUSED, fault.failure()));
            end(fault);
        }
    }

    private void complete(Frame answer) {
        WorkRequest request = sends.awaited();
        expect(request != null, answer);
        if (request != null && request.operation() == Operation.READ) {
            expect(answer.data().length == request.length(), answer);
            Slices.scatter(request, 0, MemorySegment.ofArray(answer.data()), 0, request.length());
        }
        sends.answered();
    }

    private void use(Wire opened, Frame first) {
        wire = opened;
        opened.onArrival(this::drive);
        opened.send(first);
    }

    private void establish(byte[] privateData) {
        established = true;
        EndpointOptions options = owner.options();
        owner.established(
                wire().info(
                                options.inboundReadDepth().orElseThrow(),
                                options.outboundReadDepth().orElseThrow()),
                privateData);
    }

    private void hangUp(@Nullable Frame lastWords) {
        if (wire != null) {
            if (lastWords != null) {
                wire.send(lastWords);
            }
            wire.finish();
        }
        retire();
    }

    private Wire wire() {
        return Objects.requireNonNull(wire);
    }

    private static void expect(boolean holds, Frame frame) {
        if (!holds) {
            throw new Fault(
                    Status.PROTOCOL_ERROR, "The peer sent a %s frame that does not fit.".formatted(frame.kind()));
        }
    }
}

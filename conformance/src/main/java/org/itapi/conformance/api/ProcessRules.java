package org.itapi.conformance.api;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.itapi.LocalBuffer.EMPTY;
import static org.itapi.Operation.FETCH_ADD;
import static org.itapi.Operation.READ;
import static org.itapi.Operation.RECEIVE;
import static org.itapi.Operation.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;

/** Peers in another process, and faults that only a process of its own can show. */
final class ProcessRules extends ApiRules {
    private static final int SIZE = ChildMain.SIZE;

    @Test
    @Rule(id = "PROCESS-1", source = "Endpoint", text = "Send, Write, Read and atomics work between two processes.")
    void transfers() throws IOException, InterruptedException {
        Child child = fixture().own(new Child(fixture(), "serve"));
        a = fixture().side();
        RemoteBuffer remote = dial(a, address(child));
        LocalMemoryRegion source = a.filled(SIZE, 2);
        LocalMemoryRegion sink = a.sink(SIZE);
        a.endpoint().postRead(sink.buffer(), remote, 1);
        a.succeeded(READ, 1);
        Bytes.assertSame(Bytes.pattern(SIZE, 1), Bytes.of(sink.segment()), "The child's memory");
        a.endpoint().postWrite(source.buffer(), remote, 2, PostFlags.UNSIGNALLED);
        a.endpoint().postRead(sink.buffer(), remote, 3);
        a.succeeded(READ, 3);
        Bytes.assertSame(source.segment(), sink.segment(), "What was written and read back");
        for (int size : new int[] {8, 5000, SIZE}) {
            sink.segment().fill((byte) 0);
            a.endpoint().postReceive(sink.buffer(), 4);
            a.endpoint().postSend(source.slice(0, size), 5, PostFlags.UNSIGNALLED);
            assertEquals(size, a.succeeded(RECEIVE, 4).length());
            Bytes.assertSame(source.segment().asSlice(0, size), sink.segment().asSlice(0, size), "The echo");
        }
        if (has(Capability.ATOMICS)) {
            a.endpoint().postFetchAdd(sink.slice(0, 8), remote, 5, 6, PostFlags.UNSIGNALLED);
            a.endpoint().postFetchAdd(sink.slice(8, 8), remote, 0, 7);
            a.succeeded(FETCH_ADD, 7);
            assertEquals(source.segment().get(JAVA_LONG, 0) + 5, sink.segment().get(JAVA_LONG, 8));
        }
        a.endpoint().disconnect();
        a.event(Kind.DISCONNECTED);
    }

    @Test
    @Rule(
            id = "PROCESS-2",
            source = CONNECTIONS,
            text =
                    "A killed peer's endpoints, idle or busy, each end once and flush; others go on, and its address is free again.")
    void killedPeer() throws IOException, InterruptedException {
        Child child = fixture().own(new Child(fixture(), "serve"));
        connect();
        InetSocketAddress address = address(child);
        Side idle = a.sibling();
        Side busy = a.sibling();
        dial(idle, address);
        RemoteBuffer remote = dial(busy, address);
        LocalBuffer local = busy.sink(SIZE).buffer();
        idle.endpoint().postReceive(EMPTY, 1);
        for (int i = 0; i < 64; i += 2) {
            busy.endpoint().postWrite(local, remote, i);
            busy.endpoint().postRead(local, remote, i + 1);
        }
        busy.succeeded(WRITE, 0);
        child.close();
        breaks(busy, "busy", Status.PEER_LOST);
        breaks(idle, "idle", Status.PEER_LOST);
        assertEquals(63, busy.completions().pending(), "Completions before the terminal event");
        for (int i = 1; i < 64; i++) {
            assertEquals(i, busy.next().cookie());
        }
        idle.completed(RECEIVE, 1, Status.FLUSHED);
        idle.staysQuiet();
        assertTrue(a.adapter().handles().contains(idle.endpoint()), "The unclosed endpoint is listed");
        pair.sync();
        assertEquals(address, a.adapter().listen(address, a.requests()).address());
    }

    @Test
    @Rule(
            id = "PROCESS-3",
            source = CLOSE,
            text = "Closing a handle or an arena under posts and polls gives only documented exceptions, and no crash.")
    void closeRaces() throws IOException, InterruptedException {
        assertEquals(
                CloseRace.CLEAN, fixture().own(new Child(fixture(), "race")).report());
    }

    @Test
    @Rule(id = "PROCESS-4", source = CLOSE, text = "No thread and no descriptor outlives its adapter.")
    void nothingOutlivesTheAdapter() throws IOException, InterruptedException {
        assertEquals(
                "threads [], descriptors 0",
                fixture().own(new Child(fixture(), "leftovers")).report());
    }

    private InetSocketAddress address(Child child) throws InterruptedException {
        return new InetSocketAddress(target().address(), Integer.parseInt(child.report()));
    }

    private RemoteBuffer dial(Side side, InetSocketAddress address) {
        side.endpoint().connect(address, ConnectOptions.defaults().withTimeout(arrival()));
        return RemoteBuffer.fromBytes(side.event(Kind.ESTABLISHED).privateData());
    }
}

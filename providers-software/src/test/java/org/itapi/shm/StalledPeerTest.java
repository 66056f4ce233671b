package org.itapi.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Set;
import org.itapi.Access;
import org.itapi.AdapterOptions;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Endpoint;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.Status;
import org.itapi.testing.Node;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.function.Executable;

/** A trusted peer that stops in the middle of a direct access, as if by SIGSTOP at the worst moment. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "shm needs Linux")
class StalledPeerTest {
    private final Node node = new Node("shm", AdapterOptions.defaults().withStallTimeout(Duration.ofMillis(50)));
    private final BarePeer peer = BarePeer.dial(node.listen());
    private final Endpoint endpoint = node.endpoint(Node.patient());
    private final Channel channel = peer.establish(node, endpoint);
    private final LocalMemoryRegion memory = node.zone.allocate(4096, Access.REMOTE_READ);

    @AfterEach
    void close() {
        peer.close();
        node.close();
    }

    @Test
    void anUnlinkFailsRatherThanClaimThatTheKeyIsOutOfUse() {
        RemoteMemoryRegion window = node.zone.createRemoteRegion();
        RemoteBuffer key = endpoint.postLink(window, memory.buffer(), 1, Access.REMOTE_READ);
        node.completions.take(Node.WAIT).orThrow();
        stallWith(key);

        endpoint.postUnlink(window, 2);

        assertEquals(Status.PEER_STALLED, node.completions.take(Node.WAIT).status());
        assertEquals(Status.PEER_STALLED, node.expect(Kind.BROKEN).status());
    }

    @Test
    void aRegionClosesInTimeAndTheLateWriteLandsInNoOtherRegion() {
        MemorySegment mapped = stallWith(memory.remoteBuffer());

        memory.close();
        assertEquals(Channel.FAILED, channel.peerState(), "the peer can tell that what it read is void");
        LocalMemoryRegion next = node.zone.allocate(4096);
        mapped.fill((byte) 1);

        assertEquals(-1, next.segment().mismatch(MemorySegment.ofArray(new byte[4096])));
        assertEquals(Status.PEER_STALLED, node.expect(Kind.BROKEN).status());
    }

    @Test
    void aWindowsCloseSaysThatThePeerMayYetTouchTheMemory() {
        RemoteMemoryRegion window = stalledWindow();

        assertStalls(window::close);

        assertFalse(window.isOpen());
        window.close();
        memory.close();
    }

    @Test
    void modifySaysSoAndHasChangedTheRights() {
        RemoteBuffer old = memory.remoteBuffer();
        stallWith(old);

        assertStalls(() -> memory.modify(Access.REMOTE_WRITE));

        assertEquals(Set.of(Access.REMOTE_WRITE), memory.options().access());
        assertNotEquals(old.key(), memory.remoteBuffer().key());
    }

    @Test
    void aRegionWhoseMemoryOutlivesItSaysSo() {
        LocalMemoryRegion part = node.zone.register(memory.segment().asSlice(0, 1024), Access.REMOTE_READ);
        stallWith(part.remoteBuffer());

        assertStalls(part::close);

        assertFalse(part.isOpen());
    }

    @Test
    void anAllocatedRegionClosesQuietlyUnderAStalledWindow() {
        RemoteMemoryRegion window = stalledWindow();
        MemorySegment segment = memory.segment();

        memory.close();

        assertFalse(window.isLinked());
        assertFalse(segment.scope().isAlive());
    }

    private RemoteMemoryRegion stalledWindow() {
        RemoteMemoryRegion window = node.zone.createRemoteRegion();
        RemoteBuffer key = endpoint.postLink(window, memory.buffer(), 1, Access.REMOTE_READ);
        node.completions.take(Node.WAIT).orThrow();
        stallWith(key);
        return window;
    }

    private void assertStalls(Executable revocation) {
        assertEquals(
                Status.PEER_STALLED, assertThrows(ItException.class, revocation).status());
        assertEquals(Status.PEER_STALLED, node.expect(Kind.BROKEN).status());
    }

    /** Uses a key once, which has the allocation offered, and then announces it for good. */
    private MemorySegment stallWith(RemoteBuffer key) {
        node.expect(Kind.ESTABLISHED);
        peer.read(channel, key, 1);
        MemorySegment mapped = peer.map(peer.await(ControlMessages.Offer.class));
        channel.announce(key.key());
        return mapped;
    }
}

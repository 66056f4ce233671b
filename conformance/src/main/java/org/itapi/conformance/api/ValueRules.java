package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.itapi.AdapterOptions;
import org.itapi.ConnectOptions;
import org.itapi.EndpointOptions;
import org.itapi.Failure;
import org.itapi.HashAlgorithm;
import org.itapi.ItException;
import org.itapi.IwarpOptions;
import org.itapi.ListenOptions;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerMatch;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.Terminate;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Bytes;
import org.junit.jupiter.api.Test;

/** The value classes that carry an application's wishes to a provider, and a provider's failures back. */
final class ValueRules extends ApiRules {
    @Test
    @Rule(
            id = "VALUE-1",
            source = "EndpointOptions",
            text = "An endpoint reports the options that it was made with, and making them changes no other options.")
    void endpointOptions() {
        open();
        Duration time = Duration.ofSeconds(7);
        EndpointOptions options = a.use(DEFAULTS.withInboundReadDepth(1)
                        .withOutboundReadDepth(2)
                        .withReceiverTimeout(SHORT)
                        .withDisconnectTimeout(time)
                        .withPeerTimeout(time.plus(time)))
                .options();
        assertEquals(
                List.of(OptionalInt.of(1), OptionalInt.of(2)),
                List.of(options.inboundReadDepth(), options.outboundReadDepth()));
        assertEquals(Optional.of(SHORT), options.receiverTimeout());
        assertEquals(Optional.of(time), options.disconnectTimeout());
        assertEquals(Optional.of(time.plus(time)), options.peerTimeout());
        assertFalse(options.halfClose());
        assertEquals(Optional.empty(), options.iwarp());
        assertEquals(Optional.empty(), DEFAULTS.receiverTimeout());
        EndpointOptions fabric =
                DEFAULTS.withServiceLevel(15).withTrafficClass(255).withRetryCount(7);
        assertEquals(
                List.of(15, 255, 7),
                Stream.of(fabric.serviceLevel(), fabric.trafficClass(), fabric.retryCount())
                        .map(OptionalInt::orElseThrow)
                        .toList());
        refused(Status.INVALID_ARGUMENT, () -> DEFAULTS.withServiceLevel(16), 16, 15);
    }

    @Test
    @Rule(
            id = "VALUE-2",
            source = "ListenOptions",
            text = "The defaults are the documented ones, and private data is copied in and out.")
    void defaults() {
        open();
        ListenOptions listen = b.listener().options();
        assertEquals(1024, listen.handshakeLimit());
        assertEquals(Duration.ofSeconds(10), listen.handshakeTimeout());
        assertFalse(listen.anyUser());
        assertEquals(Optional.empty(), listen.iwarp());
        assertEquals(Optional.empty(), AdapterOptions.defaults().capture());
        byte[] data = {1};
        ConnectOptions connect = ConnectOptions.defaults().withPrivateData(data);
        data[0] = 2;
        connect.privateData()[0] = 3;
        assertArrayEquals(new byte[] {1}, connect.privateData());
        assertTrue(connect.readDepthNegotiation()
                && !connect.threeWay()
                && connect.localAddress().isEmpty());
        IwarpOptions iwarp = IwarpOptions.defaults();
        assertTrue(iwarp.noDelay() && iwarp.sendBufferSize() == 0 && iwarp.receiveBufferSize() == 0);
        refused(
                Status.INVALID_ARGUMENT,
                () -> iwarp.withRevision(IwarpOptions.Revision.RDMAC).withCrc(false),
                "RDMAC");
        PeerAttributes peer = PeerAttributes.defaults();
        assertEquals(Admission.ALLOW, peer.admission());
        assertEquals(0, peer.accessKey());
        assertEquals(Duration.ofSeconds(10), peer.latencyDomain().connectTimeout());
        assertEquals(Duration.ofSeconds(30), peer.latencyDomain().peerTimeout());
    }

    @Test
    @Rule(
            id = "VALUE-3",
            source = "LocalBuffer",
            text = "A part of a gather list names the same memory, and flags and rights combine as sets.")
    void buffersAndFlags() {
        open();
        LocalMemoryRegion region = a.memory(64, MemoryOptions.of(REMOTE_WRITE).withAccess(REMOTE_READ));
        assertEquals(Set.of(REMOTE_READ), region.options().access());
        assertEquals(HashAlgorithm.CRC32C, region.options().hash());
        LocalBuffer list = LocalBuffer.gather(LocalBuffer.of(region, 32, 8), LocalBuffer.of(region, 0, 8));
        assertEquals(region.segment().asSlice(1, 3), list.slice(9, 3).segment());
        refused(Status.INVALID_ARGUMENT, list::segment, 2);
        PostFlags flags = PostFlags.MORE.with(PostFlags.QUIET);
        assertTrue(flags.has(PostFlags.QUIET) && !flags.has(PostFlags.SOLICITED));
        assertSame(PostFlags.MORE, flags.without(PostFlags.QUIET));
    }

    @Test
    @Rule(
            id = "VALUE-4",
            source = "PeerMatch",
            text = "A prefix covers the addresses of its family that share its bits, and no others.")
    void prefixes() {
        PeerMatch match = PeerMatch.prefix(InetAddress.ofLiteral("203.0.113.77"), 26);
        assertEquals(Optional.of(InetAddress.ofLiteral("203.0.113.64")), match.network());
        assertEquals(26, match.prefixLength());
        assertEquals(OptionalInt.empty(), match.userId());
        assertEquals(
                List.of("203.0.113.64", "203.0.113.127"),
                Stream.of("203.0.113.63", "203.0.113.64", "203.0.113.127", "203.0.113.128", "cb00:7140::")
                        .filter(address -> match.covers(InetAddress.ofLiteral(address)))
                        .toList());
        refused(Status.INVALID_ARGUMENT, () -> PeerMatch.prefix(InetAddress.ofLiteral("203.0.113.0"), 33), 33, 32);
    }

    @Test
    @Rule(
            id = "VALUE-5",
            source = "Failure",
            text = "An exception carries a provider's own code and the Terminate cause.")
    void failures() {
        Terminate terminate = Terminate.sent(1, 2, 5);
        Failure failure = new ItException(Failure.of(Status.REMOTE_ERROR, "why")
                        .withVendorCode(12)
                        .withTerminate(terminate))
                .failure();
        assertEquals(OptionalLong.of(12), failure.vendorCode());
        assertEquals(Optional.of(terminate), failure.terminate());
    }

    @Test
    @Rule(
            id = "VALUE-6",
            source = "RemoteBuffer.writeTo",
            text = "A remote buffer is stored and read in place, at any alignment, in the form of toBytes.")
    void remoteBufferInPlace() {
        RemoteBuffer buffer = RemoteBuffer.of(0x8102_0304, 0xF1F2_F3F4_F5F6_F7F8L, 1L << 33);
        MemorySegment memory = fixture().segment(3 + RemoteBuffer.BYTES);
        buffer.writeTo(memory, 3);
        Bytes.assertZero(memory.asSlice(0, 3), "The bytes before it");
        Bytes.assertSame(buffer.toBytes(), Bytes.of(memory.asSlice(3)), "The stored buffer");
        assertEquals(buffer, RemoteBuffer.readFrom(memory, 3));
        buffer.writeSliceTo(memory, 1, 100, 50);
        assertEquals(buffer.key(), RemoteBuffer.keyAt(memory, 1));
        assertEquals(buffer.address() + 100, RemoteBuffer.addressAt(memory, 1));
        assertEquals(50, RemoteBuffer.lengthAt(memory, 1));
    }

    @Test
    @Rule(
            id = "VALUE-7",
            source = "RemoteBuffer.readFrom",
            text = "A bad position or slice stores nothing, and stored numbers that are no range are refused.")
    void remoteBufferOutOfRange() {
        RemoteBuffer buffer = RemoteBuffer.of(1, 4096, 64);
        MemorySegment memory = fixture().segment(RemoteBuffer.BYTES);
        for (long position : new long[] {-1, 1, Long.MAX_VALUE}) {
            refused(Status.OUT_OF_RANGE, () -> buffer.writeTo(memory, position));
            refused(Status.OUT_OF_RANGE, () -> RemoteBuffer.readFrom(memory, position));
            refused(Status.OUT_OF_RANGE, () -> RemoteBuffer.keyAt(memory, position));
            refused(Status.OUT_OF_RANGE, () -> RemoteBuffer.addressAt(memory, position));
            refused(Status.OUT_OF_RANGE, () -> RemoteBuffer.lengthAt(memory, position));
        }
        refused(Status.OUT_OF_RANGE, () -> buffer.writeSliceTo(memory, 0, 60, 8), 60, 64);
        Bytes.assertZero(memory, "The memory");
        memory.fill((byte) -1);
        refused(Status.OUT_OF_RANGE, () -> RemoteBuffer.lengthAt(memory, 0));
        // A positive length, which wraps around from the last address.
        memory.asSlice(12, 7).fill((byte) 0);
        refused(Status.OUT_OF_RANGE, () -> RemoteBuffer.lengthAt(memory, 0));
        refused(Status.OUT_OF_RANGE, () -> RemoteBuffer.readFrom(memory, 0));
    }
}

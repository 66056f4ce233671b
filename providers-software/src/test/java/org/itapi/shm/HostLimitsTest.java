package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.itapi.Access;
import org.itapi.AdapterInfo;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.testing.Deadline;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Old kernels, large pages, other namespaces and full sockets. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "shm needs Linux")
class HostLimitsTest {
    @ParameterizedTest(name = "{0}")
    @EnabledOnOs(architectures = "amd64", disabledReason = "The system calls have other numbers elsewhere")
    @CsvSource({"no memfd_create, 319, 8, 3, 38", "no F_SEAL_FUTURE_WRITE, 72, 16, 17, 22"})
    void aKernelWithoutSealedMemoryIsNotOffered(String lack, int call, int argumentAt, int argument, int errno) {
        assertTrue(new ShmProvider().adapters().getFirst().isAvailable());
        Runnable check = () -> {
            refuseOnThisThread(call, argumentAt, argument, errno);
            AdapterInfo info = new ShmProvider().adapters().getFirst();
            assertFalse(info.isAvailable());
            assertTrue(info.problems().getFirst().contains("Linux 5.1"), info.problems()::toString);
            assertEquals(
                    Status.ADAPTER_UNAVAILABLE,
                    assertThrows(ItException.class, () -> InterfaceAdapter.open("shm"))
                            .status());
        };
        CompletableFuture.runAsync(check, Thread.ofPlatform()::start).join();
    }

    @ParameterizedTest
    @CsvSource({
        "4.18.0-553.el8, false",
        "5.0.21, false",
        "5.1, true",
        "5.15.0-generic, true",
        "10.0, true",
        "odd, false"
    })
    void kernelVersionsCompareAsNumbers(String version, boolean recent) {
        assertEquals(recent, Platform.isRecent(version));
    }

    @ParameterizedTest
    @CsvSource({"4096, 36864, 262144", "16384, 49152, 245760", "65536, 65536, 196608"})
    void anIdleRingGivesBackOnlyWholePagesOfItsOwn(long page, long start, long length) {
        MemorySegment ring = Raw.ALL.asSlice(Channel.BULK_RING, Channel.BULK_BYTES);

        MemorySegment freed = SharedFile.wholePages(ring, page);

        assertEquals(List.of(start, length), List.of(freed.address(), freed.byteSize()));
    }

    @Test
    void aMissingListenerMayBeInAnotherNetworkNamespace() {
        try (var node = new Node("shm")) {
            var listener = node.adapter.listen(new InetSocketAddress(Node.LOOPBACK, 0), node.requests);
            InetSocketAddress address = listener.address();
            listener.close();
            node.endpoint(Node.patient()).connect(address);

            var error = assertThrows(
                    ItException.class, () -> node.connections.take(Node.WAIT).orThrow());
            assertEquals(Status.NO_LISTENER, error.status());
            assertTrue(error.getMessage().contains("network namespace"), error::getMessage);
        }
    }

    @Test
    void anOfferThatFoundTheSocketFullIsMadeAgain() {
        try (var node = new Node("shm");
                var peer = BarePeer.dial(node.listen())) {
            var out = new Outbox(peer.establish(node, node.endpoint(Node.patient())));
            var targets = new ArrayList<RemoteBuffer>();
            for (int i = 0; i < 400; i++) {
                targets.add(node.zone.allocate(8, Access.REMOTE_WRITE).remoteBuffer());
            }
            var offered = new HashSet<Long>();

            Deadline.await("an offer of every allocation", () -> {
                for (RemoteBuffer target : targets) {
                    out.fields(target.key(), 0, target.address(), 8, 0);
                    out.publish(Cell.WRITE, 0, 8);
                }
                peer.socket().ring();
                Deadline.await("the Writes", out::isDrained);
                takeOffers(peer.socket(), offered);
                return offered.size() == targets.size();
            });
        }
    }

    private static void takeOffers(UnixSocket socket, Set<Long> offered) {
        var envelope = UnixSocket.Envelope.ofThisThread();
        while (socket.receive(envelope) == UnixSocket.Arrival.MESSAGE) {
            Libc.close(envelope.descriptor());
            if (!envelope.isBell() && ControlMessages.decode(envelope.bytes()) instanceof ControlMessages.Offer offer) {
                offered.add(offer.allocation());
            }
        }
    }

    /** Has the kernel fail one system call with one argument, by a seccomp filter that ends with the thread. */
    @SuppressWarnings("restricted")
    private static void refuseOnThisThread(int call, int argumentAt, int argument, int errno) {
        int load = 0x20;
        int skipUnlessEqual = 0x15;
        int answer = 0x06;
        Linker linker = Linker.nativeLinker();
        MethodHandle prctl = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("prctl"),
                FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment filter = arena.allocateFrom(
                    JAVA_LONG,
                    instruction(load, 0, 0),
                    instruction(skipUnlessEqual, 3, call),
                    instruction(load, 0, 16 + argumentAt),
                    instruction(skipUnlessEqual, 1, argument),
                    instruction(answer, 0, 0x0005_0000 | errno),
                    instruction(answer, 0, 0x7fff_0000));
            MemorySegment program = arena.allocateFrom(JAVA_LONG, 6, filter.address());
            int noNewPrivileges = 38;
            int setSeccomp = 22;
            assertEquals(0, (int) prctl.invokeExact(noNewPrivileges, 1L, 0L, 0L, 0L));
            assertEquals(0, (int) prctl.invokeExact(setSeccomp, 2L, program.address(), 0L, 0L));
        } catch (Throwable e) {
            throw new LinkageError("Cannot set a seccomp filter", e);
        }
    }

    private static long instruction(int code, int skip, int operand) {
        return code | (long) skip << 24 | (long) operand << 32;
    }
}

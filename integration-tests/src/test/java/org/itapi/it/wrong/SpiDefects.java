package org.itapi.it.wrong;

import static org.itapi.Access.REMOTE_ATOMIC;
import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.it.wrong.Hook.argument;
import static org.itapi.it.wrong.Hook.ignore;
import static org.itapi.it.wrong.Hook.request;
import static org.itapi.it.wrong.Hook.result;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.itapi.AdapterInfo;
import org.itapi.Capability;
import org.itapi.EndpointOptions;
import org.itapi.Failure;
import org.itapi.Limit;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.kit.SoftInfo;
import org.itapi.spi.Device;
import org.itapi.spi.IncomingConnection;
import org.itapi.spi.Linkable;
import org.itapi.spi.QueuePair;
import org.itapi.spi.QueuePairOwner;
import org.itapi.spi.Region;
import org.itapi.spi.WorkOwner;
import org.itapi.spi.WorkRequest;
import org.itapi.spi.Zone;

/** Faults that a vendor could make, below the runtime. */
final class SpiDefects {
    /** What a rule says when an access that should have broken the connection was let through. */
    private static final String LET_THROUGH = "Expected a terminal event";

    private SpiDefects() {}

    static List<Defect> all() {
        return Stream.of(protection(), revocation(), order(), data(), connections(), claims())
                .flatMap(List::stream)
                .toList();
    }

    private static List<Defect> protection() {
        Map<Object, Object> zones = new ConcurrentHashMap<>();
        Map<Integer, Long> bases = new ConcurrentHashMap<>();
        return List.of(
                Defect.of(
                        "checks a region's end one byte late",
                        "PROTECT-6",
                        LET_THROUGH,
                        argument(Zone.class, "register", 0, MemorySegment.class, SpiDefects::oneByteLonger)),
                Defect.of(
                        "compares only 32 bits of an address",
                        "PROTECT-5",
                        LET_THROUGH,
                        new Hook(Zone.class, "register", call -> {
                            var region = (Region) call.proceed();
                            bases.put(region.key(), ((MemorySegment) call.arguments()[0]).address());
                            return region;
                        }),
                        new Hook(WorkRequest.class, "remoteAddress", call -> {
                            long base = bases.getOrDefault(((WorkRequest) call.target()).key(), 0L);
                            return base + (int) ((long) call.proceed() - base);
                        })),
                Defect.of(
                        "gives every key every right",
                        "PROTECT-7",
                        LET_THROUGH,
                        argument(
                                Zone.class,
                                "register",
                                1,
                                MemoryOptions.class,
                                options -> options.withAccess(REMOTE_READ, REMOTE_WRITE, REMOTE_ATOMIC))),
                Defect.of(
                        "ignores an endpoint's enables",
                        "PROTECT-8",
                        LET_THROUGH,
                        result(
                                QueuePairOwner.class,
                                "options",
                                EndpointOptions.class,
                                options -> options.withRemoteAccess(REMOTE_READ, REMOTE_WRITE, REMOTE_ATOMIC))),
                Defect.of(
                        "shares keys between zones",
                        "PROTECT-9",
                        LET_THROUGH,
                        new Hook(
                                Device.class,
                                "createZone",
                                call -> zones.computeIfAbsent(
                                        call.target(), device -> ((Device) device).createZone()))),
                Defect.of(
                        "lets a window run past its end",
                        "RMR-4",
                        LET_THROUGH,
                        request(Operation.LINK, "sliceLength", call -> (long) call.proceed() + 8),
                        request(Operation.LINK, "length", call -> (long) call.proceed() + 8)),
                Defect.of(
                        "makes every window writable",
                        "RMR-5",
                        LET_THROUGH,
                        result(
                                WorkRequest.class,
                                "linkOptions",
                                MemoryOptions.class,
                                options -> options.withAccess(REMOTE_READ, REMOTE_WRITE))),
                Defect.of(
                        "makes narrow windows wide",
                        "RMR-9",
                        LET_THROUGH,
                        argument(Zone.class, "createWindow", 0, Boolean.class, _ -> false)),
                Defect.of(
                        "lets a peer use operations that its entry forbids",
                        "PEER-8",
                        LET_THROUGH,
                        result(
                                QueuePairOwner.class,
                                "peer",
                                PeerAttributes.class,
                                peer -> peer.withOperations(Operation.values()))),
                Defect.of(
                        "allocates memory that holds old data",
                        "LMR-1",
                        "New memory",
                        result(Zone.class, "allocate", MemorySegment.class, memory -> memory.fill((byte) 0x5a))));
    }

    private static List<Defect> revocation() {
        var decoy = new AtomicReference<Object>();
        return List.of(
                Defect.of(
                        "keeps a key after its unlink",
                        "RMR-6",
                        LET_THROUGH,
                        new Hook(Zone.class, "createWindow", call -> {
                            decoy.set(call.proceed());
                            return call.proceed();
                        }),
                        request(Operation.UNLINK, "target", _ -> decoy.get())),
                Defect.of("keeps a closed window's key", "RMR-12", LET_THROUGH, ignore(Linkable.class, "close")),
                Defect.of("keeps a closed region's key", "PROTECT-14", LET_THROUGH, ignore(Region.class, "close")),
                Defect.of(
                        "sends without the unlink",
                        "RMR-14",
                        "hasUnlinkedKey",
                        result(WorkRequest.class, "unlinksRemoteKey", Boolean.class, _ -> false)));
    }

    private static List<Defect> order() {
        return List.of(
                Defect.of(
                                "ignores the read fence",
                                "FENCE-1",
                                "The fenced Send",
                                result(
                                        WorkRequest.class,
                                        "flags",
                                        PostFlags.class,
                                        flags -> flags.without(PostFlags.READ_FENCE)))
                        .inARace(),
                Defect.of(
                                "lets a Send overtake a Write",
                                "ORDER-1",
                                "last byte|first byte that differs",
                                overtaken(Operation.WRITE))
                        .inARace(),
                Defect.of("lets a Send overtake a Send", "ORDER-3", "expected", overtaken(Operation.SEND)),
                Defect.of(
                        "waits for ever for the post that MORE promises",
                        "SEND-5",
                        "RECEIVE 0 SUCCESS",
                        new Hook(
                                QueuePair.class,
                                "postSend",
                                call -> ((WorkRequest) call.arguments()[0])
                                                .flags()
                                                .has(PostFlags.MORE)
                                        ? false
                                        : call.proceed())),
                Defect.of(
                        "answers a verify check without looking",
                        "PLACE-7",
                        LET_THROUGH,
                        request(Operation.VERIFY_CHECK, "operation", _ -> Operation.FLUSH)));
    }

    private static List<Defect> data() {
        Hook.Body lastFirst = call -> {
            call.arguments()[0] = ((WorkRequest) call.target()).sliceCount() - 1 - (int) call.arguments()[0];
            return call.proceed();
        };
        return List.of(
                Defect.of(
                        "counts padding in a message's length",
                        "SEND-1",
                        "expected: <1> but was: <4>",
                        argument(QueuePairOwner.class, "received", 1, Long.class, length -> (length + 3) & ~3)),
                Defect.of(
                        "gathers backwards",
                        "SEND-3",
                        "The message",
                        request(Operation.SEND, "region", lastFirst),
                        request(Operation.SEND, "offset", lastFirst),
                        request(Operation.SEND, "sliceLength", lastFirst)),
                Defect.of(
                        "swaps the bytes of immediate data",
                        "WRITE-4",
                        "expected: <" + 0x8badf00d,
                        result(WorkRequest.class, "immediate", Integer.class, Integer::reverseBytes)),
                Defect.of(
                        "adds only 32 bits",
                        "ATOMIC-1",
                        "array contents differ",
                        result(WorkRequest.class, "operand", Long.class, addend -> (long) addend.intValue())),
                Defect.of(
                        "compares only 32 bits before a swap",
                        "ATOMIC-2",
                        "array contents differ",
                        result(WorkRequest.class, "expected", Long.class, value -> (long) value.intValue())),
                Defect.of(
                        "loses the solicited flag",
                        "EVD-9",
                        "Ready after a solicited message",
                        argument(
                                QueuePairOwner.class,
                                "received",
                                2,
                                Integer.class,
                                flags -> flags & ~WorkOwner.SOLICITED)),
                Defect.of(
                        "uses absolute addresses in a zero-based region",
                        "LMR-7",
                        "BOUNDS_VIOLATION|FLUSHED",
                        argument(
                                Zone.class,
                                "register",
                                1,
                                MemoryOptions.class,
                                options -> options.withZeroBased(false))));
    }

    private static List<Defect> connections() {
        return List.of(
                Defect.of(
                        "drops a request's private data",
                        "CONNECT-4",
                        "The private data",
                        result(IncomingConnection.class, "privateData", byte[].class, _ -> new byte[0])),
                Defect.of(
                        "cuts an accept's private data to 56 bytes",
                        "CONNECT-4",
                        "The private data.*offset 56",
                        argument(
                                QueuePair.class,
                                "accept",
                                1,
                                byte[].class,
                                data -> Arrays.copyOf(data, Math.min(data.length, 56)))),
                Defect.of(
                        "reports a missing listener as a rejection",
                        "CONNECT-7",
                        "<FAILED> but was: <REJECTED>",
                        new Hook(QueuePairOwner.class, "ended", call -> {
                            ((QueuePairOwner) call.target()).rejected(null, new byte[0]);
                            return null;
                        })),
                Defect.of(
                        "reports a break as a disconnect",
                        "PROTECT-1",
                        "<BROKEN> but was: <DISCONNECTED>",
                        argument(QueuePairOwner.class, "ended", 0, Failure.class, _ -> null)),
                Defect.of(
                        "reports a disconnect as a break",
                        "DISCONNECT-1",
                        "<DISCONNECTED> but was: <BROKEN>",
                        argument(
                                QueuePairOwner.class,
                                "ended",
                                0,
                                Failure.class,
                                _ -> Failure.of(Status.PEER_LOST, "The socket closed."))));
    }

    private static List<Defect> claims() {
        var keys = new AtomicInteger();
        return List.of(
                Defect.of(
                        "claims to know its peers' users, and does not",
                        "CONNECT-2",
                        "user is known",
                        result(
                                Device.class,
                                "info",
                                AdapterInfo.class,
                                info -> ((SoftInfo) info).with(Capability.PEER_USERS))),
                Defect.of(
                        "claims random keys, and counts them up",
                        "PROTECT-18",
                        "steps between keys",
                        result(Region.class, "key", Integer.class, _ -> keys.incrementAndGet())),
                Defect.of(
                        "claims to wait for a receive, and does not",
                        "RNR-1",
                        "RECEIVER_NOT_READY|FLUSHED",
                        result(QueuePairOwner.class, "receiverTimeout", Duration.class, _ -> Duration.ZERO)),
                Defect.of(
                        "has too little private data for a portable program",
                        "ADAPTER-3",
                        "CONNECT_DATA is 32",
                        result(
                                Device.class,
                                "info",
                                AdapterInfo.class,
                                info -> ((SoftInfo) info).with(Limit.CONNECT_DATA, 32))));
    }

    /** The rule's memory goes on past the region, so the extra byte exists. */
    @SuppressWarnings("restricted")
    private static MemorySegment oneByteLonger(MemorySegment memory) {
        return memory.reinterpret(memory.byteSize() + 1);
    }

    /** Holds back an operation, and transmits it after the next one. The two trade IDs, which must count up. */
    private static Hook overtaken(Operation operation) {
        Map<Object, WorkRequest> held = new ConcurrentHashMap<>();
        return new Hook(QueuePair.class, "postSend", call -> {
            var pair = (QueuePair) call.target();
            var request = (WorkRequest) call.arguments()[0];
            WorkRequest first = held.remove(pair);
            if (first != null) {
                return pair.postSend(withId(request, first.id())) && pair.postSend(withId(first, request.id()));
            }
            return request.operation() == operation ? held.put(pair, request) == null : call.proceed();
        });
    }

    private static WorkRequest withId(WorkRequest request, long id) {
        return new Membrane(List.of(new Hook(WorkRequest.class, "id", _ -> id))).wrap(WorkRequest.class, request);
    }
}

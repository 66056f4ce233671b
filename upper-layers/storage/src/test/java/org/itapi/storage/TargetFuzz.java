package org.itapi.storage;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.code_intelligence.jazzer.api.BugDetectors;
import com.code_intelligence.jazzer.junit.FuzzTest;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.itapi.ConnectionEvent;
import org.itapi.RemoteBuffer;
import org.itapi.storage.DiskTarget.Protocol;
import org.itapi.storage.Initiator.Kind;
import org.itapi.testing.Choices;
import org.itapi.testing.LoggedErrors;
import org.itapi.testing.Node;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Sends each protocol's parsers messages that are nearly right. The target must log no exception, make no call outside
 * the device's contract, and go on serving another initiator.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@SuppressWarnings("ByteBufferBackingArray")
class TargetFuzz implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger("org.itapi.storage");
    private static final byte[] SCSI_OPCODES = {
        0, 3, 8, 0xa, 0x12, 0x1a, 0x1b, 0x25, 0x28, 0x2a, 0x35, 0x42, 0x5a, -0x78, -0x76, -0x6f, -0x62, -0x60, -0x58,
        -0x56
    };
    private static final byte[] NVME_OPCODES = {0, 1, 2, 6, 8, 9, 0xa, 0xc, 0x18, 0x7f};
    private static final List<Kind> KINDS = List.of(Kind.values());
    private static final List<String> KEYS = List.of(
            "InitiatorName=a",
            IserInitiator.NORMAL,
            "SessionType=Discovery",
            "AuthMethod=None",
            "SendTargets=All",
            "MaxBurstLength=0x200",
            "InitiatorRecvDataSegmentLength=12");

    private final Map<Protocol, Rig> rigs = new EnumMap<>(Protocol.class);
    private final Map<Protocol, Initiator> bystanders = new EnumMap<>(Protocol.class);

    /** How many calls damaged messages have brought to the device, to show that they get that far. */
    int deviceCalls;

    TargetFuzz() {
        LOG.setLevel(Level.WARNING);
    }

    static Stream<byte[]> seeds() {
        return Choices.seeded(32);
    }

    @MethodSource("seeds")
    @FuzzTest
    void srp(byte[] input) {
        fuzz(Protocol.SRP, input);
    }

    @MethodSource("seeds")
    @FuzzTest
    void iser(byte[] input) {
        fuzz(Protocol.ISER, input);
    }

    @MethodSource("seeds")
    @FuzzTest
    void nvme(byte[] input) {
        fuzz(Protocol.NVME, input);
    }

    private void fuzz(Protocol protocol, byte[] input) {
        try (var _ = BugDetectors.allowNetworkConnections(
                (host, _) -> host.equals("localhost") || host.equals(Node.LOOPBACK.getHostAddress()))) {
            play(protocol, new Choices(input));
        }
    }

    void play(Protocol protocol, Choices choices) {
        Rig rig = rigs.computeIfAbsent(protocol, Rig::new);
        Initiator bystander = bystanders.computeIfAbsent(protocol, _ -> rig.connect(-1));
        switch (protocol) {
            case SRP -> playSrp(rig, choices);
            case ISER -> playIser(rig, choices);
            case NVME -> playNvme(rig, choices);
        }
        assertTrue(rig.device.calls.stream().noneMatch(call -> call.startsWith("illegal")), rig.device.calls::toString);
        deviceCalls += rig.device.calls.size();
        // The first may report a reset.
        bystander.run(Kind.UNKNOWN, 0, 1);
        assertEquals(0, bystander.run(Kind.READ, 0, 1));
        rig.device.calls.clear();
        LoggedErrors.assertNone();
    }

    private static void playSrp(Rig rig, Choices choices) {
        knock(rig, choices, SrpInitiator.login(1, true).array());
        try (var initiator = new SrpInitiator(rig.client, rig.address, 1, false)) {
            Link link = initiator.link();
            for (int tag = 0; tag < 100 && choices.hasMore(); tag++) {
                List<RemoteBuffer> pieces = Stream.generate(() -> link.buffer(0, 512L * choices.below(9)))
                        .limit(choices.below(4))
                        .toList();
                send(
                        link,
                        choices,
                        switch (choices.below(8)) {
                            case 0, 1, 2 -> blockCommand(initiator, tag, choices);
                            case 3 -> SrpInitiator.management(choices.below(10), tag - 1);
                            default -> SrpInitiator.command(tag, cdb(choices), choices.oneIn(3), pieces);
                        });
            }
            link.send(SrpInitiator.command(5000, Scsi.cdb("35"), false, List.of()));
            drain(link, 12, 5000);
        }
    }

    private static void playIser(Rig rig, Choices choices) {
        try (var initiator = new IserInitiator(rig.client, rig.address)) {
            Link link = initiator.link();
            if (choices.oneIn(3)) {
                for (int flags : new int[] {0x40, 0x81, 0x87}) {
                    send(
                            link,
                            choices,
                            initiator
                                    .pdu(
                                            0x43,
                                            flags,
                                            0,
                                            flags == 0x40
                                                    ? "InitiatorName=a " + IserInitiator.NORMAL + " "
                                                    : key(choices))
                                    .array());
                }
            } else {
                initiator.logIn(1);
            }
            for (int tag = 0; tag < 100 && choices.hasMore(); tag++) {
                send(
                        link,
                        choices,
                        switch (choices.below(8)) {
                            case 0, 1, 2 -> blockCommand(initiator, tag, choices);
                            case 3 -> initiator.management(choices.below(10), tag - 1);
                            case 4 ->
                                initiator
                                        .pdu(choices.below(8) | 0x40, 0x80, tag, key(choices))
                                        .array();
                            default ->
                                initiator.command(
                                        tag, cdb(choices), choices.oneIn(3), link.buffer(0, 512L * choices.below(9)));
                        });
            }
            link.send(initiator.pdu(0x41, 0x80, 5000, "").put(60, (byte) 0x35).array());
            drain(link, 44, 5000);
        }
    }

    private static void playNvme(Rig rig, Choices choices) {
        knock(rig, choices, NvmeInitiator.request(0).array());
        try (var host = new NvmeInitiator(rig.client, rig.address, 1, 0);
                Link joining = NvmeInitiator.queue(rig.client, rig.address, 2)) {
            byte[] connect = NvmeInitiator.connectCapsule(joining, 2, host.controller, Initiator.TARGET, 1)
                    .array();
            joining.put(0, choices.damage(joining.get(0, 1024)));
            send(joining, choices, connect);
            joining.receive();
            for (int tag = 0; tag < 100 && choices.hasMore(); tag++) {
                if (choices.oneIn(2)) {
                    send(host.link(), choices, blockCommand(host, tag, choices));
                } else {
                    int opcode = NVME_OPCODES[choices.below(NVME_OPCODES.length)];
                    ByteBuffer capsule = NvmeInitiator.capsule(opcode, tag, host.admin.buffer(0, 4096))
                            .putInt(4, choices.below(5))
                            .putInt(40, (int) choices.mostly(choices.below(16)))
                            .putInt(44, (int) choices.mostly(4L * choices.below(8)))
                            .putLong(48, choices.mostly(0));
                    send(host.admin, choices, capsule.array());
                }
            }
            for (Link link : List.of(host.link(), host.admin)) {
                link.send(NvmeInitiator.capsule(0, 5000, RemoteBuffer.EMPTY).array());
                for (ByteBuffer reply;
                        (reply = link.receive()) != null && Short.reverseBytes(reply.getShort(12)) != 5000; ) {
                    assertEquals(16, reply.capacity());
                }
            }
        }
    }

    /** Tries a damaged connection request. */
    private static void knock(Rig rig, Choices choices, byte[] privateData) {
        if (choices.oneIn(4)) {
            byte[] damaged = choices.damage(privateData);
            try (var link = new Link(rig.client, rig.address, Arrays.copyOf(damaged, Math.min(damaged.length, 200)))) {
                assertTrue(
                        List.of(ConnectionEvent.Kind.ESTABLISHED, ConnectionEvent.Kind.REJECTED)
                                .contains(link.outcome.kind()),
                        link.outcome::toString);
            }
        }
    }

    private static byte[] blockCommand(Initiator initiator, int tag, Choices choices) {
        return initiator.command(
                tag,
                KINDS.get(choices.below(KINDS.size())),
                choices.mostly(MemoryDevice.BLOCKS - choices.below(32)),
                (int) choices.mostly(choices.below(9)),
                initiator.link().buffer(0, 4096));
    }

    private static byte[] cdb(Choices choices) {
        var cdb = new byte[16];
        cdb[0] = SCSI_OPCODES[choices.below(SCSI_OPCODES.length)];
        for (int fields = choices.below(5); fields > 0; fields--) {
            cdb[1 + choices.below(15)] = (byte) (choices.oneIn(2) ? choices.next() : choices.below(9));
        }
        return cdb;
    }

    private static String key(Choices choices) {
        return KEYS.get(choices.below(KEYS.size())) + " ";
    }

    private static void send(Link link, Choices choices, byte[] message) {
        link.send(choices.oneIn(6) ? choices.damage(message) : message);
    }

    /** Takes replies until that of the last command, or the end of the connection. */
    private static void drain(Link link, int tagAt, int tag) {
        for (ByteBuffer reply; (reply = link.receive()) != null && reply.getInt(tagAt) != tag; ) {
            assertTrue(reply.capacity() >= 16);
        }
    }

    @AfterAll
    @Override
    public void close() {
        LOG.setLevel(null);
        rigs.values().forEach(Rig::close);
    }
}

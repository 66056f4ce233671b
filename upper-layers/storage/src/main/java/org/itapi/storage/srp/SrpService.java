package org.itapi.storage.srp;

import static org.itapi.storage.engine.Fields.u16;
import static org.itapi.storage.engine.Fields.u32;
import static org.itapi.storage.engine.Fields.u8;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.itapi.storage.engine.Connection;
import org.itapi.storage.engine.Disk;
import org.itapi.storage.engine.Limits;
import org.itapi.storage.engine.Service;
import org.itapi.storage.scsi.LogicalUnit;

/** SRP's login, which travels in the private data of the connect. A port has one disk, so any target ID names it. */
public final class SrpService implements Service {
    /** What Linux asks for when it offers immediate data. */
    private static final int LONGEST_REQUEST = 8260;

    private static final int LONGEST_RESPONSE = 64;
    private static final int LOGIN_BYTES = 50;
    private static final short DIRECT_AND_INDIRECT = 6;
    private static final byte LOGIN_RESPONSE = (byte) 0xc0;
    private static final byte LOGIN_REJECT = (byte) 0xc2;

    private static final int CANNOT_ESTABLISH = 0x1_0000;
    private static final int NO_RESOURCES = 0x1_0001;
    private static final int REQUEST_TOO_LONG = 0x1_0002;
    private static final int UNSUPPORTED_FORMAT = 0x1_0004;
    private static final int TOO_MANY_CHANNELS = 0x1_0006;

    /** The address is part of it, because Linux gives every iWARP host the same initiator ID. */
    private record Key(InetAddress peer, String ports) {}

    /** An initiator's channels, which are its queues. */
    record Initiator(LogicalUnit.Nexus nexus, List<Connection> channels) {}

    private final LogicalUnit unit;
    private final Map<Key, Initiator> initiators = new HashMap<>();

    public SrpService(Disk disk) {
        unit = new LogicalUnit(disk);
    }

    @Override
    public int longestRequest() {
        return LONGEST_REQUEST;
    }

    @Override
    public int longestResponse() {
        return LONGEST_RESPONSE;
    }

    @Override
    public Answer answer(InetAddress peer, byte[] privateData) {
        var login = ByteBuffer.wrap(privateData);
        if (privateData.length < LOGIN_BYTES || u8(login, 11) != 0 || (u8(login, 10) & 3) > 1) {
            return new Reject(reject(privateData, CANNOT_ESTABLISH), "its request is no SRP login");
        } else if (u32(login, 12) > LONGEST_REQUEST) {
            return new Reject(
                    reject(privateData, REQUEST_TOO_LONG),
                    "it wants messages of %d bytes, but the limit is %d".formatted(u32(login, 12), LONGEST_REQUEST));
        } else if ((u16(login, 8) & ~DIRECT_AND_INDIRECT) != 0) {
            return new Reject(reject(privateData, UNSUPPORTED_FORMAT), "it needs an unknown kind of descriptor");
        }
        initiators.values().forEach(initiator -> initiator.channels().removeIf(Connection::isEnded));
        initiators.values().removeIf(initiator -> initiator.channels().isEmpty());
        Initiator initiator = initiators.computeIfAbsent(
                new Key(peer, HexFormat.of().formatHex(privateData, 16, 48)),
                _ -> new Initiator(unit.new Nexus(), new CopyOnWriteArrayList<>()));
        var earlier = new ArrayList<>(initiator.channels());
        boolean adds = (u8(login, 10) & 3) == 1;
        if (!adds) {
            earlier.forEach(channel -> channel.end("its initiator has logged in again"));
        } else if (earlier.size() >= Limits.QUEUES) {
            return new Reject(
                    reject(privateData, TOO_MANY_CHANNELS), "it has its limit of %d channels".formatted(Limits.QUEUES));
        }
        byte[] response = ByteBuffer.allocate(52)
                .put(0, LOGIN_RESPONSE)
                .putInt(4, Limits.CREDITS)
                .putLong(8, login.getLong(0))
                .putInt(16, LONGEST_REQUEST)
                .putInt(20, LONGEST_RESPONSE)
                .putShort(24, DIRECT_AND_INDIRECT)
                .put(26, (byte) (earlier.isEmpty() ? 0 : adds ? 2 : 1)) // What became of the earlier channels
                .array();
        return new Accept(response, connection -> {
            initiator.channels().add(connection);
            connection.loggedIn();
            return new Channel(connection, initiator, unit);
        });
    }

    @Override
    public byte[] busy(byte[] privateData) {
        return reject(privateData, NO_RESOURCES);
    }

    private static byte[] reject(byte[] login, int reason) {
        return ByteBuffer.allocate(32)
                .put(0, LOGIN_REJECT)
                .putInt(4, reason)
                .put(8, Arrays.copyOf(login, 8))
                .putShort(24, DIRECT_AND_INDIRECT)
                .array();
    }
}

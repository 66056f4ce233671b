package org.itapi.storage.iser;

import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.itapi.storage.engine.Connection;
import org.itapi.storage.engine.Disk;
import org.itapi.storage.engine.Service;
import org.itapi.storage.scsi.LogicalUnit;

/** An iSER target, and the sessions that are logged in to it. Each has one connection, and error recovery level 0. */
public final class IserService implements Service {
    private static final int ABSOLUTE_ADDRESSES = 0x80;
    private static final int NO_REMOTE_UNLINK = 0x40;

    /** What makes a login the successor of an earlier one. */
    record SessionName(String initiator, long isid) {}

    final String name;
    final LogicalUnit unit;
    private final Map<SessionName, Connection> sessions = new ConcurrentHashMap<>();
    private final AtomicInteger logins = new AtomicInteger();

    public IserService(Disk disk) {
        name = disk.name();
        unit = new LogicalUnit(disk);
    }

    @Override
    public int longestRequest() {
        return Pdu.HEADERS + Pdu.LONGEST_DATA_IN;
    }

    @Override
    public int longestResponse() {
        return Pdu.HEADERS + Pdu.LONGEST_DATA_OUT;
    }

    @Override
    public Answer answer(InetAddress peer, byte[] privateData) {
        boolean unlinks = privateData.length > 0 && (privateData[0] & NO_REMOTE_UNLINK) == 0;
        return new Accept(
                new byte[] {(byte) (ABSOLUTE_ADDRESSES | (unlinks ? 0 : NO_REMOTE_UNLINK)), 0, 0, 0},
                connection -> new IscsiSession(this, connection, unlinks));
    }

    @Override
    public byte[] busy(byte[] privateData) {
        return new byte[0];
    }

    /** Ends the session that this one replaces. */
    void reinstate(SessionName session, Connection connection) {
        Connection earlier = sessions.put(session, connection);
        if (earlier != null) {
            earlier.end("its initiator has logged in again");
        }
    }

    void forget(Connection connection) {
        sessions.values().remove(connection);
    }

    /** Returns a session handle (TSIH), which is never 0. */
    short nextHandle() {
        return (short) (Math.floorMod(logins.getAndIncrement(), 0xffff) + 1);
    }
}

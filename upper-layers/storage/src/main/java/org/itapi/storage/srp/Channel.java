package org.itapi.storage.srp;

import static org.itapi.storage.engine.Fields.u8;

import java.nio.ByteBuffer;
import java.util.List;
import org.itapi.storage.engine.Command;
import org.itapi.storage.engine.Connection;
import org.itapi.storage.engine.Service;
import org.itapi.storage.engine.Work;
import org.itapi.storage.scsi.LogicalUnit;
import org.itapi.storage.scsi.Sense;

/** One SRP connection after its login. Fields are big-endian, and every message has its tag at offset 8. */
final class Channel implements Service.Session {
    private static final int TASK_MANAGEMENT = 0x01;
    private static final int COMMAND = 0x02;
    private static final int INITIATOR_LOGOUT = 0x03;
    private static final byte TARGET_LOGOUT = (byte) 0x80;
    private static final byte RESPONSE = (byte) 0xc1;
    private static final int REQUEST_BYTES = 48;
    private static final int RESPONSE_BYTES = 36;

    private static final int ABORT_TASK = 0x01;
    private static final int ABORT_TASK_SET = 0x02;
    private static final int CLEAR_TASK_SET = 0x04;
    private static final int UNIT_RESET = 0x08;

    // The codes of response data
    private static final int COMPLETE = 0;
    private static final int INVALID_FIELDS = 2;
    private static final int UNSUPPORTED = 4;
    private static final int FAILED = 5;

    // The reasons for a logout
    private static final int INVALID_TYPE = 2;
    private static final int INVALID_LENGTH = 8;

    // The flags of a response
    private static final int HAS_RESPONSE_DATA = 0x01;
    private static final int HAS_SENSE = 0x02;
    private static final int OUT_UNDERFLOW = 0x08;
    private static final int IN_OVERFLOW = 0x10;
    private static final int IN_UNDERFLOW = 0x20;

    private final Connection connection;
    private final SrpService.Initiator initiator;
    private final LogicalUnit unit;

    /** The credits of aborted commands, which go back with the next response. */
    private int owed;

    Channel(Connection connection, SrpService.Initiator initiator, LogicalUnit unit) {
        this.connection = connection;
        this.initiator = initiator;
        this.unit = unit;
    }

    @Override
    public void receive(Command command) {
        ByteBuffer request = command.request();
        if (request.capacity() < 16) {
            logOut(command, INVALID_LENGTH, "it sent a message of %d bytes".formatted(request.capacity()));
            return;
        }
        int type = u8(request, 0);
        if (type == INITIATOR_LOGOUT) {
            connection.end(null);
        } else if (type != COMMAND && type != TASK_MANAGEMENT) {
            logOut(command, INVALID_TYPE, "it sent a message of type 0x%02x".formatted(type));
        } else if (request.capacity() < REQUEST_BYTES) {
            respond(command, INVALID_FIELDS);
        } else if (type == COMMAND) {
            execute(command, request);
        } else {
            manage(command, request);
        }
    }

    private void execute(Command command, ByteBuffer request) {
        // No command here has a longer CDB, so its first 16 bytes are enough to refuse it.
        int descriptors = REQUEST_BYTES + (u8(request, 31) & 0xfc);
        if (descriptors > request.capacity()) {
            respond(command, INVALID_FIELDS);
            return;
        }
        Descriptors out = Descriptors.parse(request.position(descriptors), u8(request, 5) >> 4, u8(request, 6));
        Descriptors in = Descriptors.parse(request, u8(request, 5) & 15, u8(request, 7));
        if (out == null || in == null) {
            // As sense data, because Linux ignores the response data of a command.
            finish(command, Sense.INVALID_FIELD_IN_COMMAND, 0, 0);
            return;
        }
        Work work = initiator
                .nexus()
                .plan(new LogicalUnit.Request(
                        request.getLong(20), request.slice(32, 16), u8(request, 29) & 7, in.length(), out.length()));
        boolean goesIn = work.direction() == Work.Direction.IN;
        command.start(request.getLong(8), work, goesIn ? in.pieces() : out.pieces(), result -> {
            int moved = result == Work.OK ? work.length() : 0;
            finish(command, result, out.length() - (goesIn ? 0 : moved), in.length() - (goesIn ? moved : 0));
        });
    }

    private void finish(Command command, int result, long outResidue, long inResidue) {
        if (result == Work.ABORTED) {
            owed++;
            command.drop();
            return;
        }
        int flags =
                (outResidue > 0 ? OUT_UNDERFLOW : 0) | (inResidue > 0 ? IN_UNDERFLOW : inResidue < 0 ? IN_OVERFLOW : 0);
        byte[] sense = result == Work.OK ? new byte[0] : Sense.data(result);
        command.reply(response(command, sense)
                .put(18, (byte) (result == Work.OK ? flags : flags | HAS_SENSE))
                .put(19, result == Work.OK ? 0 : Sense.CHECK_CONDITION)
                .putInt(20, (int) outResidue)
                .putInt(24, (int) Math.abs(inResidue))
                .putInt(28, sense.length));
    }

    private void manage(Command command, ByteBuffer request) {
        int function = u8(request, 30);
        if (request.getLong(20) != 0) {
            respond(command, FAILED);
            return;
        }
        switch (function) {
            case ABORT_TASK ->
                connection.abort(
                        List.of(connection), tag -> tag == request.getLong(32), _ -> respond(command, COMPLETE));
            case ABORT_TASK_SET, CLEAR_TASK_SET, UNIT_RESET -> {
                if (function == UNIT_RESET) {
                    unit.reset();
                }
                connection.abort(initiator.channels(), _ -> true, _ -> respond(command, COMPLETE));
            }
            default -> respond(command, UNSUPPORTED);
        }
    }

    private void respond(Command command, int code) {
        command.reply(response(command, new byte[] {0, 0, 0, (byte) code})
                .put(18, (byte) HAS_RESPONSE_DATA)
                .putInt(32, 4));
    }

    private ByteBuffer response(Command command, byte[] data) {
        int credits = 1 + owed;
        owed = 0;
        return ByteBuffer.allocate(RESPONSE_BYTES + data.length)
                .put(0, RESPONSE)
                .putInt(4, credits)
                .putLong(8, command.request().getLong(8))
                .put(RESPONSE_BYTES, data);
    }

    private static void logOut(Command command, int reason, String complaint) {
        command.replyAndEnd(ByteBuffer.allocate(16).put(0, TARGET_LOGOUT).putInt(4, reason), complaint);
    }
}

package org.itapi.storage.iser;

import static org.itapi.storage.engine.Fields.u32;

import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.itapi.RemoteBuffer;
import org.itapi.storage.engine.Command;
import org.itapi.storage.engine.Connection;
import org.itapi.storage.engine.Fields;
import org.itapi.storage.engine.Limits;
import org.itapi.storage.engine.Service;
import org.itapi.storage.engine.Work;
import org.itapi.storage.scsi.LogicalUnit;
import org.itapi.storage.scsi.Sense;

/** One iSER connection, which is a whole iSCSI session: its numbering of commands, and the PDUs after the login. */
final class IscsiSession implements Service.Session {
    // The flags of a command, and of its response
    private static final int READS = 0x40;
    private static final int WRITES = 0x20;
    private static final int OVERFLOW = 0x04;
    private static final int UNDERFLOW = 0x02;

    // Task management's functions, and its responses
    private static final int ABORT_TASK = 1;
    private static final int ABORT_TASK_SET = 2;
    private static final int CLEAR_TASK_SET = 4;
    private static final int UNIT_RESET = 5;
    private static final int TARGET_WARM_RESET = 6;
    private static final int COMPLETE = 0;
    private static final int NO_SUCH_TASK = 1;
    private static final int NO_SUCH_UNIT = 2;
    private static final int UNSUPPORTED_FUNCTION = 5;

    // The reasons for a reject
    private static final int PROTOCOL_ERROR = 0x04;
    private static final int UNSUPPORTED_COMMAND = 0x05;
    private static final int INVALID_FIELD = 0x09;

    private static final int LOGOUT_FOR_RECOVERY = 2;
    private static final int RECOVERY_UNSUPPORTED = 2;
    private static final ByteBuffer NO_DATA = ByteBuffer.allocate(0);

    private final IserService target;
    private final Connection connection;
    private final boolean unlinks;
    private final Login login;
    private final LogicalUnit.Nexus nexus;

    private int statusNumber;
    private int expectedNumber;

    /** The numbered commands that have no answer yet, each of which narrows the window. */
    private int unanswered;

    IscsiSession(IserService target, Connection connection, boolean unlinks) {
        this.target = target;
        this.connection = connection;
        this.unlinks = unlinks;
        login = new Login(target.name);
        nexus = target.unit.new Nexus();
    }

    @Override
    public void receive(Command command) {
        Pdu request = Pdu.parse(command.request());
        if (request == null) {
            connection.end("it sent a message that is no whole iSER PDU");
        } else if ((request.opcode() == Pdu.LOGIN) == login.isComplete()) {
            protocolError(command, request, "it sent opcode 0x%02x out of turn".formatted(request.opcode()));
        } else if (request.opcode() == Pdu.LOGIN) {
            logIn(command, request);
        } else if (request.opcode() > Pdu.TEXT && request.opcode() != Pdu.LOGOUT) {
            command.reply(reject(request, UNSUPPORTED_COMMAND));
        } else if (request.isImmediate() || takeNumber(command, request)) {
            dispatch(command, request);
        }
    }

    @Override
    public void ended() {
        target.forget(connection);
    }

    private boolean takeNumber(Command command, Pdu request) {
        int ahead = request.commandNumber() - expectedNumber;
        if (ahead < 0 || ahead >= Limits.CREDITS - unanswered) {
            command.drop(); // RFC 7143, section 4.2.2.1: outside the window, it is ignored.
            return false;
        } else if (ahead > 0) {
            protocolError(command, request, "it left out a command number");
            return false;
        }
        expectedNumber++;
        unanswered++;
        return true;
    }

    private void dispatch(Command command, Pdu request) {
        int opcode = request.opcode();
        if (login.isDiscovery() && (opcode == Pdu.COMMAND || opcode == Pdu.TASK_MANAGEMENT)) {
            protocolError(command, request, "it sent a SCSI command in a discovery session");
            return;
        }
        switch (opcode) {
            case Pdu.COMMAND -> execute(command, request);
            case Pdu.TASK_MANAGEMENT -> manage(command, request);
            case Pdu.NOP_OUT -> echo(command, request);
            case Pdu.TEXT -> sendTargets(command, request);
            default -> logOut(command, request);
        }
    }

    private void logIn(Command command, Pdu request) {
        expectedNumber = request.commandNumber();
        Login.Step step = login.step(request);
        Pdu response = numbered(Pdu.of(Pdu.RESPONSE + Pdu.LOGIN, step.flags(), request.tag(), step.text()));
        // The initiator's session ID stands where other PDUs have the LUN.
        response.header().putLong(8, request.lun()).putShort(36, (short) step.status());
        if (step.complaint() != null) {
            command.replyAndEnd(response.message(), step.complaint());
            return;
        }
        if (login.isComplete()) {
            response.header().putShort(14, target.nextHandle());
            // A discovery session keeps the deadline, since it has nothing to stay for.
            if (!login.isDiscovery()) {
                target.reinstate(new IserService.SessionName(login.initiator(), request.lun()), connection);
                connection.loggedIn();
            }
        }
        command.reply(response.message());
    }

    private void execute(Command command, Pdu request) {
        boolean reads = (request.flags() & READS) != 0;
        boolean writes = (request.flags() & WRITES) != 0;
        long expected = u32(request.header(), 20);
        Optional<RemoteBuffer> buffer =
                reads != writes && expected > 0 ? request.buffer(writes, expected) : Optional.empty();
        boolean unsolicited = request.data().hasRemaining() || (request.flags() & Pdu.FINAL) == 0;
        Work work = unsolicited || (expected > 0 && buffer.isEmpty())
                ? Work.result(Sense.INVALID_FIELD_IN_COMMAND)
                : nexus.plan(new LogicalUnit.Request(
                        request.lun(),
                        request.header().slice(32, 16),
                        request.flags() & 7,
                        reads ? expected : 0,
                        writes ? expected : 0));
        // Data that goes in must not land in a buffer for data out.
        boolean usable = writes == (work.direction() == Work.Direction.OUT);
        OptionalInt key =
                unlinks && buffer.isPresent() ? OptionalInt.of(buffer.get().key()) : OptionalInt.empty();
        command.start(request.tag(), work, usable && buffer.isPresent() ? List.of(buffer.get()) : List.of(), result -> {
            if (result == Work.ABORTED) {
                drop(command, request);
            } else {
                long moved = result == Work.OK ? work.length() : 0;
                command.reply(status(request, result, usable || moved == 0 ? expected - moved : -moved), key);
            }
        });
    }

    private ByteBuffer status(Pdu request, int result, long residue) {
        ByteBuffer data = NO_DATA;
        if (result != Work.OK) {
            byte[] sense = Sense.data(result);
            data = ByteBuffer.allocate(2 + sense.length)
                    .putShort(0, (short) sense.length)
                    .put(2, sense);
        }
        Pdu response = answer(request, residue > 0 ? UNDERFLOW : residue < 0 ? OVERFLOW : 0, data);
        response.header().put(3, result == Work.OK ? 0 : Sense.CHECK_CONDITION).putInt(44, (int) Math.abs(residue));
        return response.message();
    }

    private void manage(Command command, Pdu request) {
        int function = request.flags() & 0x7f;
        if (request.lun() != 0 && function != TARGET_WARM_RESET) {
            command.reply(outcome(request, NO_SUCH_UNIT));
            return;
        }
        switch (function) {
            case ABORT_TASK ->
                connection.abort(
                        List.of(connection),
                        tag -> tag == request.header().getInt(20),
                        found -> command.reply(outcome(request, found ? COMPLETE : NO_SUCH_TASK)));
            case ABORT_TASK_SET, CLEAR_TASK_SET, UNIT_RESET, TARGET_WARM_RESET -> {
                if (function >= UNIT_RESET) {
                    target.unit.reset();
                }
                connection.abort(List.of(connection), _ -> true, _ -> command.reply(outcome(request, COMPLETE)));
            }
            default -> command.reply(outcome(request, UNSUPPORTED_FUNCTION));
        }
    }

    private void echo(Command command, Pdu request) {
        if (request.tag() == Pdu.NO_TAG) {
            drop(command, request);
            return;
        }
        Pdu response =
                answer(request, 0, request.data().limit(Math.min(request.data().limit(), login.longestData())));
        response.header().putInt(20, Pdu.NO_TAG);
        command.reply(response.message());
    }

    private void sendTargets(Command command, Pdu request) {
        Map<String, String> keys = request.flags() == Pdu.FINAL ? TextKeys.parse(request.data()) : null;
        var answers = new LinkedHashMap<String, String>();
        if (keys != null) {
            keys.forEach((key, value) -> {
                if (!key.equals("SendTargets")) {
                    answers.put(key, "NotUnderstood");
                } else if (value.equals("All") || value.isEmpty() || value.equalsIgnoreCase(target.name)) {
                    answers.put("TargetName", target.name);
                    answers.put("TargetAddress", portal(connection.localAddress()));
                }
            });
        }
        ByteBuffer text = TextKeys.format(answers);
        if (keys == null || text.remaining() > login.longestData()) {
            retire(request);
            command.reply(reject(request, INVALID_FIELD));
            return;
        }
        Pdu response = answer(request, 0, text);
        response.header().putInt(20, Pdu.NO_TAG);
        command.reply(response.message());
    }

    private static String portal(InetSocketAddress address) {
        String host = Fields.host(address);
        return (address.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + address.getPort()
                + ",1";
    }

    private void logOut(Command command, Pdu request) {
        if ((request.flags() & 0x7f) >= LOGOUT_FOR_RECOVERY) {
            command.reply(outcome(request, RECOVERY_UNSUPPORTED));
        } else {
            connection.abort(
                    List.of(connection), _ -> true, _ -> command.replyAndEnd(outcome(request, COMPLETE), null));
        }
    }

    private void protocolError(Command command, Pdu request, String complaint) {
        command.replyAndEnd(reject(request, PROTOCOL_ERROR), complaint);
    }

    private ByteBuffer reject(Pdu request, int reason) {
        Pdu response = numbered(Pdu.of(Pdu.REJECT, Pdu.FINAL, Pdu.NO_TAG, request.header()));
        response.header().put(2, (byte) reason);
        return response.message();
    }

    private ByteBuffer outcome(Pdu request, int code) {
        Pdu response = answer(request, 0, NO_DATA);
        response.header().put(2, (byte) code);
        return response.message();
    }

    private Pdu answer(Pdu request, int flags, ByteBuffer data) {
        retire(request);
        return numbered(Pdu.of(Pdu.RESPONSE + request.opcode(), Pdu.FINAL | flags, request.tag(), data));
    }

    private void drop(Command command, Pdu request) {
        retire(request);
        command.drop();
    }

    private void retire(Pdu request) {
        if (!request.isImmediate()) {
            unanswered--;
        }
    }

    /** Adds the response's own number, and the window of commands. */
    private Pdu numbered(Pdu response) {
        response.header()
                .putInt(24, statusNumber++)
                .putInt(28, expectedNumber)
                .putInt(32, expectedNumber + Limits.CREDITS - unanswered - 1);
        return response;
    }
}

package org.itapi.storage.nvme;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.itapi.storage.engine.Fields.u16;
import static org.itapi.storage.engine.Fields.u32;
import static org.itapi.storage.engine.Fields.u8;

import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.OptionalInt;
import java.util.UUID;
import org.itapi.RemoteBuffer;
import org.itapi.storage.engine.Command;
import org.itapi.storage.engine.Connection;
import org.itapi.storage.engine.Fields;
import org.itapi.storage.engine.Service;
import org.itapi.storage.engine.Work;
import org.jspecify.annotations.Nullable;

/** One NVMe connection: a submission queue and its completion queue, which a Connect command binds to a controller. */
final class Queue implements Service.Session {
    private static final System.Logger LOG = System.getLogger("org.itapi.storage");

    private static final int ABORT = 0x08;
    private static final int EVENT_REQUEST = 0x0c;
    private static final int FABRICS = 0x7f;
    private static final int CONNECT = 0x01;
    private static final int CONNECT_DATA_BYTES = 1024;
    private static final int ANY_CONTROLLER = 0xffff;

    // Where a Connect has its parameters. This is also how its completion names a wrong one.
    private static final int QUEUE_ID = 42;
    private static final int QUEUE_SIZE = 44;
    private static final int IN_DATA = 1 << 16;
    private static final int CONTROLLER_ID = 16;
    private static final int SUBSYSTEM_NAME = 256;
    private static final int HOST_NAME = 512;

    private final NvmeService subsystem;
    private final Connection connection;
    private final int id;
    private int size;
    private long received;
    private @Nullable Controller controller;

    Queue(NvmeService subsystem, Connection connection, int id, int size) {
        this.subsystem = subsystem;
        this.connection = connection;
        this.id = id;
        this.size = size;
    }

    @Override
    public void receive(Command command) {
        if (command.request().capacity() != Capsule.BYTES) {
            connection.end(
                    "it sent a command of %d bytes".formatted(command.request().capacity()));
            return;
        }
        var capsule = new Capsule(command.request());
        received++;
        if (id == 0 && controller != null && controller.isReady() && !capsule.isFused()) {
            if (capsule.opcode() == ABORT) {
                abort(command, capsule, controller);
                return;
            } else if (capsule.opcode() == EVENT_REQUEST && controller.holdEventRequest()) {
                // No event ever happens, so it is never answered.
                command.drop();
                return;
            }
        }
        Work work = plan(capsule);
        RemoteBuffer buffer = capsule.buffer().orElse(null);
        if (work.length() > 0 && buffer == null) {
            work = Work.result(NvmeStatus.INVALID_DESCRIPTOR);
        } else if (buffer != null && work.length() > buffer.length()) {
            work = Work.result(NvmeStatus.INVALID_DATA_LENGTH);
        }
        int length = work.length();
        command.start(capsule.id(), work, buffer == null ? List.of() : List.of(buffer), result -> {
            if (id != 0) {
                subsystem.namespace.count(capsule, length, result);
            }
            complete(command, capsule, result == Work.ABORTED ? NvmeStatus.ABORT_REQUESTED : result);
        });
    }

    @Override
    public void ended() {
        if (id == 0 && controller != null) {
            controller.reset();
            subsystem.remove(controller);
        }
    }

    private Work plan(Capsule capsule) {
        boolean fabrics = capsule.opcode() == FABRICS;
        if (capsule.isFused()) {
            return Work.result(NvmeStatus.INVALID_FIELD);
        } else if (fabrics && u8(capsule.bytes, 4) == CONNECT) {
            return new Work(
                    Work.Direction.OUT,
                    CONNECT_DATA_BYTES,
                    Work.Effect.NONE,
                    data -> connect(
                            capsule, ByteBuffer.wrap(data.toArray(JAVA_BYTE)).order(ByteOrder.LITTLE_ENDIAN)));
        } else if (controller == null) {
            return Work.result(NvmeStatus.SEQUENCE_ERROR);
        } else if (id != 0) {
            return subsystem.namespace.plan(capsule);
        } else if (fabrics) {
            return controller.property(capsule);
        } else if (!controller.isReady()) {
            return Work.result(NvmeStatus.SEQUENCE_ERROR);
        }
        return capsule.opcode() == EVENT_REQUEST
                ? Work.result(NvmeStatus.TOO_MANY_EVENT_REQUESTS)
                : controller.administer(capsule);
    }

    private int connect(Capsule capsule, ByteBuffer data) {
        var host = new Controller.Host(
                new UUID(data.getLong(0), data.getLong(8)), text(data, HOST_NAME), text(data, SUBSYSTEM_NAME));
        String name = subsystem.namespace.disk.name();
        int wantedSize = u16(capsule.bytes, QUEUE_SIZE) + 1;
        if (controller != null) {
            return NvmeStatus.SEQUENCE_ERROR;
        } else if (u16(capsule.bytes, 40) != 0) {
            return NvmeStatus.INCOMPATIBLE_FORMAT;
        } else if (u16(capsule.bytes, QUEUE_ID) != id) {
            return invalid(capsule, QUEUE_ID);
        } else if (wantedSize < 2 || wantedSize > size) {
            return invalid(capsule, QUEUE_SIZE);
        } else if (host.name().isEmpty()) {
            return invalid(capsule, IN_DATA | HOST_NAME);
        } else if (!host.subsystem().equals(name) && !host.wantsDiscovery()) {
            LOG.log(Level.INFO, "A host wants %s, but this is %s".formatted(Fields.quote(host.subsystem()), name));
            return invalid(capsule, IN_DATA | SUBSYSTEM_NAME);
        }
        Controller bound;
        if (id == 0) {
            if (u16(data, CONTROLLER_ID) != ANY_CONTROLLER) {
                return invalid(capsule, IN_DATA | CONTROLLER_ID);
            }
            bound = subsystem.addController(host, connection, u32(capsule.bytes, 48));
            bound.keepAlive();
        } else {
            bound = subsystem.controller(u16(data, CONTROLLER_ID));
            if (bound == null || !bound.host.equals(host)) {
                return invalid(capsule, IN_DATA | CONTROLLER_ID);
            } else if (!bound.attach(id, connection)) {
                return invalid(capsule, QUEUE_ID);
            }
            connection.loggedIn();
        }
        controller = bound;
        size = wantedSize;
        capsule.result = bound.id;
        return Work.OK;
    }

    private static int invalid(Capsule capsule, int parameter) {
        capsule.result = parameter;
        return NvmeStatus.INVALID_CONNECT_PARAMETER;
    }

    private static String text(ByteBuffer data, int at) {
        return StandardCharsets.UTF_8.decode(data.slice(at, 256)).toString().split("\0", 2)[0];
    }

    private void abort(Command command, Capsule capsule, Controller owner) {
        long victim = capsule.word(10) >> 16;
        connection.abort(owner.queue(u16(capsule.bytes, 40)), tag -> tag == victim, found -> {
            capsule.result = found ? 0 : 1;
            complete(command, capsule, Work.OK);
        });
    }

    private void complete(Command command, Capsule capsule, int error) {
        RemoteBuffer buffer = capsule.wantsUnlink() ? capsule.buffer().orElse(null) : null;
        command.reply(
                Capsule.structure(Capsule.COMPLETION_BYTES)
                        .putLong(capsule.result)
                        .putShort((short) (received % size))
                        .putShort((short) id)
                        .putShort((short) capsule.id())
                        .putShort(NvmeStatus.field(error)),
                buffer == null ? OptionalInt.empty() : OptionalInt.of(buffer.key()));
    }
}

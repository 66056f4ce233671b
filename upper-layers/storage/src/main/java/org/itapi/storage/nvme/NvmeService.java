package org.itapi.storage.nvme;

import static org.itapi.storage.engine.Fields.u16;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.storage.engine.Connection;
import org.itapi.storage.engine.Disk;
import org.itapi.storage.engine.Limits;
import org.itapi.storage.engine.Service;
import org.jspecify.annotations.Nullable;

/** An NVMe subsystem with one namespace, and the discovery service on the same port. */
public final class NvmeService implements Service {
    public static final String DISCOVERY = "nqn.2014-08.org.nvmexpress.discovery";

    private static final int LAST_CONTROLLER_ID = 0xffef;

    // The reasons for a reject
    private static final int INVALID_LENGTH = 1;
    private static final int INVALID_FORMAT = 2;
    private static final int INVALID_QUEUE = 3;
    private static final int INVALID_SEND_SIZE = 4;
    private static final int INVALID_RECEIVE_SIZE = 5;
    private static final int NO_RESOURCES = 6;

    final Namespace namespace;
    private final Map<Integer, Controller> controllers = new ConcurrentHashMap<>();
    private int lastId;

    public NvmeService(Disk disk) {
        namespace = new Namespace(disk);
    }

    @Override
    public int longestRequest() {
        return Capsule.BYTES;
    }

    @Override
    public int longestResponse() {
        return Capsule.COMPLETION_BYTES;
    }

    @Override
    public Answer answer(InetAddress peer, byte[] privateData) {
        if (privateData.length < 32) {
            return new Reject(reject(INVALID_LENGTH), "its request is not NVMe's");
        }
        var request = ByteBuffer.wrap(privateData).order(ByteOrder.LITTLE_ENDIAN);
        int queue = u16(request, 2);
        int size = u16(request, 6) + 1;
        if (u16(request, 0) != 0) {
            return new Reject(reject(INVALID_FORMAT), "its request is not NVMe's");
        } else if (queue > Limits.QUEUES) {
            return new Reject(reject(INVALID_QUEUE), "it wants queue %d of %d".formatted(queue, Limits.QUEUES));
        } else if (size < 2 || size > Limits.CREDITS) {
            return new Reject(
                    reject(INVALID_SEND_SIZE), "it wants a queue of %d, not 2 to %d".formatted(size, Limits.CREDITS));
        } else if (u16(request, 4) < size - 1) {
            return new Reject(reject(INVALID_RECEIVE_SIZE), "it has too few receives for its queue");
        }
        return new Accept(
                Capsule.structure(32).putShort(2, (short) size).array(),
                connection -> new Queue(this, connection, queue, size));
    }

    @Override
    public byte[] busy(byte[] privateData) {
        return reject(NO_RESOURCES);
    }

    private static byte[] reject(int reason) {
        return Capsule.structure(4).putShort(2, (short) reason).array();
    }

    /** Makes a controller. There are fewer connections than IDs, so one is always free. */
    synchronized Controller addController(Controller.Host host, Connection admin, long keepAliveMillis) {
        do {
            lastId = lastId % LAST_CONTROLLER_ID + 1;
        } while (controllers.containsKey(lastId));
        var controller = new Controller(lastId, host, namespace, admin, keepAliveMillis);
        controllers.put(lastId, controller);
        return controller;
    }

    @Nullable
    Controller controller(int id) {
        return controllers.get(id);
    }

    void remove(Controller controller) {
        controllers.remove(controller.id);
    }
}

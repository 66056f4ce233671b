package org.itapi.storage.nvme;

import static org.itapi.storage.engine.Fields.u32;
import static org.itapi.storage.engine.Fields.u8;

import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.itapi.storage.engine.Connection;
import org.itapi.storage.engine.Limits;
import org.itapi.storage.engine.Work;

/**
 * One host's association with the subsystem: its registers, its admin commands and its I/O queues. It lasts as long as
 * its admin connection. Its monitor is taken after a connection's lock.
 */
final class Controller {
    /** Who connected, and to what. Every queue must say the same. */
    record Host(UUID id, String name, String subsystem) {
        boolean wantsDiscovery() {
            return subsystem.equals(NvmeService.DISCOVERY);
        }
    }

    private static final int PROPERTY_SET = 0x00;
    private static final int PROPERTY_GET = 0x04;
    private static final int CAPABILITIES = 0x00;
    private static final int VERSION = 0x08;
    private static final int CONFIGURATION = 0x14;
    private static final int STATUS = 0x1c;

    /** The NVM command set, 15 s to become ready, contiguous queues, and their size. */
    private static final long CAPABILITY_BITS = 1L << 37 | 30L << 24 | 1L << 16 | (Limits.CREDITS - 1);

    private static final int ENABLE = 1;
    private static final int SHUT_DOWN = 3 << 14;

    /** Command set, page size and arbitration, for each of which only 0 is supported. */
    private static final int CHOICES = 0x3ff0;

    private static final int READY = 1;
    private static final int FATAL = 2;
    private static final int SHUTDOWN_COMPLETE = 8;

    private static final int GET_LOG_PAGE = 0x02;
    private static final int IDENTIFY = 0x06;
    private static final int SET_FEATURES = 0x09;
    private static final int GET_FEATURES = 0x0a;
    private static final int KEEP_ALIVE = 0x18;

    private static final int WRITE_CACHE = 0x06;
    private static final int QUEUE_COUNT = 0x07;
    private static final int EVENT_CONFIGURATION = 0x0b;
    private static final int KEEP_ALIVE_TIMER = 0x0f;

    private static final Duration DISCOVERY_IDLE = Duration.ofMinutes(2);

    final int id;
    final Host host;
    private final Namespace namespace;
    private final Connection admin;
    private final Map<Integer, Connection> queues = new HashMap<>();

    private int configuration;
    private int status;
    private int eventRequests;
    private long eventConfiguration;
    private long keepAliveMillis;

    Controller(int id, Host host, Namespace namespace, Connection admin, long keepAliveMillis) {
        this.id = id;
        this.host = host;
        this.namespace = namespace;
        this.admin = admin;
        this.keepAliveMillis = keepAliveMillis;
    }

    synchronized boolean isReady() {
        return status == READY;
    }

    /** Starts the keep-alive timer afresh. Call it under the admin connection's lock. */
    void keepAlive() {
        Duration time =
                keepAliveMillis == 0 && host.wantsDiscovery() ? DISCOVERY_IDLE : Duration.ofMillis(keepAliveMillis);
        admin.expireIn(time, "it sent no keep-alive for %d ms".formatted(time.toMillis()));
    }

    synchronized boolean attach(int queue, Connection connection) {
        queues.values().removeIf(Connection::isEnded);
        return isReady() && !host.wantsDiscovery() && queues.putIfAbsent(queue, connection) == null;
    }

    /** Returns the connection of a queue, if it has one. */
    synchronized List<Connection> queue(int queue) {
        Connection connection = queue == 0 ? admin : queues.get(queue);
        return connection == null ? List.of() : List.of(connection);
    }

    synchronized boolean holdEventRequest() {
        if (eventRequests == Identity.EVENT_REQUESTS) {
            return false;
        }
        eventRequests++;
        return true;
    }

    /** Disables the controller, and ends its I/O queues. */
    synchronized void reset() {
        queues.values().forEach(queue -> queue.end(null));
        queues.clear();
        status = 0;
        eventRequests = 0;
    }

    synchronized Work property(Capsule capsule) {
        int type = u8(capsule.bytes, 4);
        int register = capsule.bytes.getInt(44);
        if (type != PROPERTY_GET && type != PROPERTY_SET) {
            return Work.result(NvmeStatus.INVALID_OPCODE);
        } else if ((u8(capsule.bytes, 40) & 7) != (register == CAPABILITIES ? 1 : 0)) {
            return Work.result(NvmeStatus.INVALID_FIELD); // The register's width
        } else if (type == PROPERTY_SET) {
            return register == CONFIGURATION
                    ? configure(capsule.bytes.getInt(48))
                    : Work.result(NvmeStatus.INVALID_FIELD);
        }
        return switch (register) {
            case CAPABILITIES -> value(capsule, CAPABILITY_BITS);
            case VERSION -> value(capsule, Identity.VERSION);
            case CONFIGURATION -> value(capsule, Integer.toUnsignedLong(configuration));
            case STATUS -> value(capsule, status);
            default -> Work.result(NvmeStatus.INVALID_FIELD);
        };
    }

    private Work configure(int value) {
        int raised = value & ~configuration;
        if ((configuration & ~value & ENABLE) != 0) {
            reset();
        } else if ((raised & ENABLE) != 0) {
            status = (value & CHOICES) == 0 ? READY : FATAL;
        }
        configuration = value;
        if ((raised & SHUT_DOWN) == 0) {
            return Work.result(Work.OK);
        }
        return new Work(
                Work.Direction.IN,
                0,
                Work.Effect.KEEPS_BLOCKS,
                _ -> shutDown(host.wantsDiscovery() || namespace.disk.flush()));
    }

    private synchronized int shutDown(boolean flushed) {
        status |= flushed ? SHUTDOWN_COMPLETE : FATAL;
        return Work.OK;
    }

    /** Plans an admin command, under the admin connection's lock. */
    Work administer(Capsule capsule) {
        return switch (capsule.opcode()) {
            case IDENTIFY -> identify(capsule);
            case GET_LOG_PAGE -> log(capsule);
            case GET_FEATURES -> getFeature(capsule);
            case SET_FEATURES -> setFeature(capsule);
            case KEEP_ALIVE -> {
                keepAlive();
                yield Work.result(Work.OK);
            }
            default -> Work.result(NvmeStatus.INVALID_OPCODE);
        };
    }

    private Work identify(Capsule capsule) {
        int subject = u8(capsule.bytes, 40);
        if (subject == Identity.CONTROLLER) {
            return Work.answer(Identity.controller(namespace.disk, id, host), Identity.BYTES);
        }
        return host.wantsDiscovery()
                ? Work.result(NvmeStatus.INVALID_FIELD)
                : Identity.namespaces(namespace.disk, subject, capsule.namespace());
    }

    private Work log(Capsule capsule) {
        int page = u8(capsule.bytes, 40);
        long length = 4 * (u32(capsule.bytes, 42) + 1);
        long offset = capsule.bytes.getLong(48);
        byte[] log = host.wantsDiscovery()
                ? Identity.discoveryLog(page, namespace.disk, admin.localAddress())
                : namespace.log(page);
        if (log == null) {
            return Work.result(NvmeStatus.INVALID_LOG_PAGE);
        } else if (length > Limits.TRANSFER || offset < 0 || offset > log.length || offset % 4 != 0) {
            return Work.result(NvmeStatus.INVALID_FIELD);
        }
        return Work.answer(Arrays.copyOfRange(log, (int) offset, log.length), (int) length);
    }

    private Work getFeature(Capsule capsule) {
        return switch (u8(capsule.bytes, 40)) {
            case WRITE_CACHE -> value(capsule, 1);
            case QUEUE_COUNT -> queueCount(capsule);
            case EVENT_CONFIGURATION -> value(capsule, eventConfiguration);
            case KEEP_ALIVE_TIMER -> value(capsule, keepAliveMillis);
            default -> Work.result(NvmeStatus.INVALID_FIELD);
        };
    }

    private Work setFeature(Capsule capsule) {
        long value = capsule.word(11);
        if (capsule.word(10) >> 31 != 0) {
            return Work.result(NvmeStatus.NOT_SAVEABLE);
        }
        return switch (u8(capsule.bytes, 40)) {
            case WRITE_CACHE -> Work.result((value & 1) == 1 ? Work.OK : NvmeStatus.NOT_CHANGEABLE);
            case QUEUE_COUNT ->
                (value & 0xffff) == 0xffff || value >> 16 == 0xffff
                        ? Work.result(NvmeStatus.INVALID_FIELD)
                        : queueCount(capsule);
            case EVENT_CONFIGURATION -> {
                eventConfiguration = value;
                yield Work.result(Work.OK);
            }
            case KEEP_ALIVE_TIMER -> {
                keepAliveMillis = value;
                keepAlive();
                yield Work.result(Work.OK);
            }
            default -> Work.result(NvmeStatus.INVALID_FIELD);
        };
    }

    /** Every controller has the same number of each kind of queue, counted from 0. */
    private static Work queueCount(Capsule capsule) {
        return value(capsule, (Limits.QUEUES - 1L) << 16 | (Limits.QUEUES - 1));
    }

    private static Work value(Capsule capsule, long value) {
        capsule.result = value;
        return Work.result(Work.OK);
    }
}

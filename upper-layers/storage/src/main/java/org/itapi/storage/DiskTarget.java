package org.itapi.storage;

import java.net.InetSocketAddress;
import java.util.Locale;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.Status;
import org.itapi.storage.engine.Server;
import org.itapi.storage.iser.IserService;
import org.itapi.storage.nvme.NvmeService;
import org.itapi.storage.srp.SrpService;

/**
 * Serves one {@link BlockDevice} on one port, with daemon threads of its own. Any thread may use it.
 *
 * <p>It has no login: whoever the adapter's {@link org.itapi.PeerTable} admits can read and write the disk.
 *
 * <p>Manual: {@code it_disk(3)}.
 */
public final class DiskTarget implements AutoCloseable {
    /** What initiators speak. Open to new constants. */
    public enum Protocol {
        /** The SCSI RDMA Protocol: Linux's {@code ib_srp}. */
        SRP,
        /** iSCSI with its extensions for RDMA: Linux's {@code ib_iser}. */
        ISER,
        /** NVMe over Fabrics: Linux's {@code nvme-rdma}. */
        NVME
    }

    private final Server server;
    private final String name;

    private DiskTarget(Server server, String name) {
        this.server = server;
        this.name = name;
    }

    /**
     * Starts to serve. Port 0 picks a free port.
     *
     * @param name the IQN or NQN. The serial number and the world-wide ID are derived from it, so keep it across
     *     restarts, and give no other disk the same
     * @throws ItException {@link Status#INVALID_ARGUMENT} for the name or the device's size, or as {@link
     *     InterfaceAdapter#listen} does
     */
    public static DiskTarget listen(
            InterfaceAdapter adapter, InetSocketAddress address, Protocol protocol, String name, BlockDevice device) {
        var disk = new ReportingDisk(device, normalise(protocol, name));
        var service = switch (protocol) {
            case SRP -> new SrpService(disk);
            case ISER -> new IserService(disk);
            case NVME -> new NvmeService(disk);
        };
        PageCache cache = device instanceof FileDevice file ? file.cache : null;
        return new DiskTarget(new Server(adapter, address, service, cache), disk.name());
    }

    private static String normalise(Protocol protocol, String given) {
        String name = given.strip();
        if (!name.matches("[A-Za-z0-9][A-Za-z0-9.:_-]{0,222}") || name.equals(NvmeService.DISCOVERY)) {
            throw new ItException(
                    Status.INVALID_ARGUMENT,
                    "'%s' cannot name a disk. Use up to 223 letters, digits and '.:_-', as in %s.2026-01.com.example:disk1."
                            .formatted(given, protocol == Protocol.NVME ? "nqn" : "iqn"));
        }
        return protocol == Protocol.ISER ? name.toLowerCase(Locale.ROOT) : name;
    }

    /** Returns the address, with the port that was picked if 0 was asked for. */
    public InetSocketAddress address() {
        return server.address();
    }

    /** Returns the name that initiators see. An iSCSI name is in lower case. */
    public String name() {
        return name;
    }

    /**
     * Stops listening and ends all connections. It waits up to 10 seconds for calls of the device that are under way,
     * and starts no more. The device and the adapter stay open.
     */
    @Override
    public void close() {
        server.close();
    }
}

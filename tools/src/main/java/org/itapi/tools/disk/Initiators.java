package org.itapi.tools.disk;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.itapi.storage.DiskTarget.Protocol;

/** What Linux's initiators expect of each protocol. */
final class Initiators {
    private static final String SOME_ADDRESS = "ADDRESS";

    private Initiators() {}

    static int port(Protocol protocol) {
        return switch (protocol) {
            case SRP -> 5555;
            case ISER -> 3260;
            case NVME -> 4420;
        };
    }

    /** It must outlast a restart, and differ between files: Linux takes two disks of one name for two paths to one. */
    static String defaultName(Protocol protocol, Path file) throws IOException {
        // Java's own call fails where the name does not resolve, as in many containers.
        Path kernel = Path.of("/proc/sys/kernel/hostname");
        String host = Files.exists(kernel)
                ? Files.readString(kernel).strip()
                : InetAddress.getLocalHost().getHostName();
        return (protocol == Protocol.NVME ? "nqn.2014-08.org.nvmexpress:uuid:" : "iqn.2026-01.org.itapi:")
                + hash(host + ":" + file);
    }

    /** Returns what the reader must adapt in the line. */
    static String hint(Protocol protocol, InetSocketAddress address) {
        return (address.getAddress().isAnyLocalAddress() ? ", with this host's address for " + SOME_ADDRESS : "")
                + (protocol == Protocol.SRP ? " (if it has several RDMA ports, name one in place of *)" : "");
    }

    static String attachLine(Protocol protocol, InetSocketAddress address, String name) {
        InetAddress ip = address.getAddress();
        String host =
                ip.isAnyLocalAddress() ? SOME_ADDRESS : ip.getHostAddress().replaceFirst("%.*", "");
        String portal = (ip instanceof Inet6Address && !ip.isAnyLocalAddress() ? "[" + host + "]" : host) + ":"
                + address.getPort();
        UUID id = hash(name);
        return switch (protocol) {
            case SRP ->
                "modprobe ib_srp && echo 'id_ext=%016x,ioc_guid=%016x,dest=%s' > /sys/class/infiniband_srp/*/add_target"
                        .formatted(id.getMostSignificantBits(), id.getLeastSignificantBits(), portal);
            case ISER -> {
                String node = "iscsiadm -m node -T %s -p '%s' -I iser".formatted(name, portal);
                yield "modprobe ib_iser && %s -o new && %s -l".formatted(node, node);
            }
            case NVME ->
                "modprobe nvme-rdma && nvme connect -t rdma -a %s -s %d -n %s".formatted(host, address.getPort(), name);
        };
    }

    private static UUID hash(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8));
    }
}

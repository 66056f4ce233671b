package org.itapi.storage.nvme;

import static org.itapi.storage.engine.Fields.ascii;
import static org.itapi.storage.engine.Fields.padded;

import java.net.Inet6Address;
import java.net.InetSocketAddress;
import org.itapi.storage.engine.Disk;
import org.itapi.storage.engine.Fields;
import org.itapi.storage.engine.Limits;
import org.itapi.storage.engine.Work;
import org.jspecify.annotations.Nullable;

/** What an NVMe subsystem says about itself. The comments name the fields as the specification does. */
@SuppressWarnings("ByteBufferBackingArray")
final class Identity {
    static final int BYTES = 4096;
    static final int VERSION = 0x01_03_00;
    static final int EVENT_REQUESTS = 4;
    static final String FIRMWARE = "1";

    // What Identify is asked about
    private static final int NAMESPACE = 0;
    static final int CONTROLLER = 1;
    private static final int ACTIVE_NAMESPACES = 2;
    private static final int NAMESPACE_IDS = 3;

    private static final int DISCOVERY_LOG = 0x70;

    private Identity() {}

    static byte[] controller(Disk disk, int id, Controller.Host host) {
        var data = Capsule.structure(BYTES)
                .put(4, padded(disk.serialNumber(), 20)) // SN
                .put(24, padded("itapi RDMA disk", 40)) // MN
                .put(64, padded(FIRMWARE, 8)) // FR
                .put(77, (byte) Integer.numberOfTrailingZeros(Limits.TRANSFER / 4096)) // MDTS
                .putShort(78, (short) id) // CNTLID
                .putInt(80, VERSION) // VER
                .put(259, (byte) (EVENT_REQUESTS - 1)) // AERL
                .put(261, (byte) 4) // LPA: a log can be read from an offset
                .putShort(320, (short) 10) // KAS: the timer counts seconds
                .putShort(514, (short) Limits.CREDITS) // MAXCMD
                .putInt(536, 1 << 2 | 1) // SGLS: keyed, and no data in a capsule
                .put(768, ascii(host.subsystem())); // SUBNQN
        if (!host.wantsDiscovery()) {
            data.put(76, (byte) 2) // CMIC: the subsystem has several controllers
                    .putInt(96, 1) // CTRATT: host IDs have 128 bits
                    .put(258, (byte) 3) // ACL
                    .put(260, (byte) 3) // FRMW: one slot, read-only
                    .put(512, (byte) 0x66) // SQES
                    .put(513, (byte) 0x44) // CQES
                    .putInt(516, Namespace.ID) // NN
                    .putShort(520, (short) (disk.isReadOnly() ? 0 : 4)) // ONCS: Dataset Management
                    .put(525, (byte) 1) // VWC: writes are cached, so the host must flush
                    .putInt(1792, Capsule.BYTES / 16) // IOCCSZ
                    .putInt(1796, Capsule.COMPLETION_BYTES / 16) // IORCSZ
                    .put(1803, (byte) 1); // MSDBD
        }
        return data.array();
    }

    /** Answers the other subjects of Identify. */
    static Work namespaces(Disk disk, int subject, int namespace) {
        var data = Capsule.structure(BYTES);
        switch (subject) {
            case NAMESPACE ->
                data.putLong(0, disk.blocks()) // NSZE
                        .putLong(8, disk.blocks()) // NCAP
                        .putLong(16, disk.blocks()) // NUSE
                        .put(30, (byte) 1) // NMIC: shared
                        .put(99, (byte) (disk.isReadOnly() ? 1 : 0)) // NSATTR
                        .put(104, disk.id()) // NGUID
                        .put(130, (byte) Integer.numberOfTrailingZeros(Disk.BLOCK)); // LBADS of format 0
            case ACTIVE_NAMESPACES -> data.putInt(namespace == 0 ? Namespace.ID : 0);
            case NAMESPACE_IDS ->
                data.putInt(16 << 8 | 2)
                        .put(disk.id()) // NGUID
                        .putInt(16 << 8 | 3)
                        .put(disk.id()); // UUID
            default -> {
                return Work.result(NvmeStatus.INVALID_FIELD);
            }
        }
        boolean valid = subject == ACTIVE_NAMESPACES ? namespace != -1 && namespace != -2 : namespace == Namespace.ID;
        return valid ? Work.answer(data.array(), BYTES) : Work.result(NvmeStatus.INVALID_NAMESPACE);
    }

    /** Returns the one log of a discovery controller, which has one record. */
    static byte @Nullable [] discoveryLog(int page, Disk disk, InetSocketAddress address) {
        int record = 1024;
        return page != DISCOVERY_LOG
                ? null
                : Capsule.structure(2 * record)
                        .putLong(0, 1) // GENCTR
                        .putLong(8, 1) // NUMREC
                        .put(record, (byte) 1) // TRTYPE: RDMA
                        .put(record + 1, (byte) (address.getAddress() instanceof Inet6Address ? 2 : 1)) // ADRFAM
                        .put(record + 2, (byte) 2) // SUBTYPE: an NVM subsystem
                        .putShort(record + 4, (short) 1) // PORTID
                        .putShort(record + 6, (short) 0xffff) // CNTLID: made on demand
                        .putShort(record + 8, (short) Limits.CREDITS) // ASQSZ
                        .put(record + 32, padded(Integer.toString(address.getPort()), 32)) // TRSVCID
                        .put(record + 256, ascii(disk.name())) // SUBNQN
                        .put(record + 512, padded(Fields.host(address), 256)) // TRADDR
                        .put(record + 768, new byte[] {1, 1, 1}) // TSAS: connected, any provider, RDMA/CM
                        .array();
    }
}

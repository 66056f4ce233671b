package org.itapi.storage;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.itapi.RemoteBuffer.EMPTY;
import static org.itapi.storage.Initiator.Kind.READ;
import static org.itapi.storage.Initiator.Kind.WRITE;
import static org.itapi.storage.Initiator.TARGET;
import static org.itapi.storage.NvmeInitiator.capsule;
import static org.itapi.storage.NvmeInitiator.configure;
import static org.itapi.storage.NvmeInitiator.connect;
import static org.itapi.storage.NvmeInitiator.request;
import static org.itapi.storage.NvmeInitiator.run;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.util.List;
import org.itapi.storage.DiskTarget.Protocol;
import org.itapi.storage.NvmeInitiator.Completion;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@SuppressWarnings("ByteBufferBackingArray")
class NvmeTest {
    @AutoClose
    private final Rig rig = new Rig(Protocol.NVME);

    private final NvmeInitiator host = new NvmeInitiator(rig.client, rig.address, 1, 0);

    @Test
    void badConnectionRequestsAreRejectedWithTheirReason() {
        List<byte[]> requests = List.of(
                new byte[4],
                request(0).putShort(0, (short) 1).array(),
                request(9).array(),
                request(1).putShort(6, (short) 128).array(),
                request(1).putShort(4, (short) 8).array());
        for (int i = 0; i < requests.size(); i++) {
            assertEquals(
                    i + 1,
                    new Link(rig.client, rig.address, requests.get(i))
                            .rejection()
                            .get(2));
        }
    }

    @Test
    void aQueueJoinsOnlyItsOwnHostsControllerAndOnlyOnce() {
        Link second = queue(2);
        assertEquals(0x0c, run(second, capsule(2, 0, second.buffer(0, 512))).status());
        assertEquals(new Completion(1 << 16 | 256, 0, 0x182), connect(second, 2, host.controller, "other", 1));
        assertEquals(new Completion(1 << 16 | 16, 0, 0x182), connect(second, 2, host.controller, TARGET, 2));
        assertEquals(new Completion(1 << 16 | 16, 0, 0x182), connect(second, 2, 4000, TARGET, 1));
        assertEquals(new Completion(42, 0, 0x182), connect(queue(1), 1, host.controller, TARGET, 1));
        assertEquals(List.of(), rig.device.calls);
        assertEquals(0, connect(second, 2, host.controller, TARGET, 1).status());
        assertEquals(0x0c, connect(second, 2, host.controller, TARGET, 1).status());
        assertEquals(0, run(second, capsule(2, 0, second.buffer(0, 512))).status());
    }

    @Test
    void malformedCommandsAreRefused() {
        Link io = host.link();
        assertEquals(
                0x0b, run(io, capsule(1, 0, io.buffer(0, 512)).putInt(4, 2)).status());
        assertEquals(
                0x02,
                run(io, capsule(1, 0, io.buffer(0, 512)).put(1, (byte) 0x41)).status());
        assertEquals(
                0x11,
                run(io, capsule(1, 0, io.buffer(0, 512)).put(39, (byte) 1)).status());
        assertEquals(
                0x11, run(io, capsule(1, 0, io.buffer(0, 512)).putLong(24, -8)).status());
        assertEquals(0x01, run(host.admin, capsule(0x80, 0, EMPTY)).status());
        io.send(new byte[63]);
        io.assertEnded();
        assertEquals(List.of(), rig.device.calls);
    }

    @Test
    void aResetEndsTheQueuesAndAShutdownFlushes() {
        configure(host.admin, 0);
        host.link().assertEnded();
        assertEquals(0x0c, run(host.admin, capsule(0x18, 0, EMPTY)).status());
        configure(host.admin, 0x46_0001);
        assertEquals(0, connect(queue(1), 1, host.controller, TARGET, 1).status());
        configure(host.admin, 0x46_4001);
        assertEquals(List.of("flush"), rig.device.calls);
        assertEquals(
                9,
                run(host.admin, capsule(0x7f, 0, EMPTY).putInt(4, 4).putInt(44, 0x1c))
                        .result());
    }

    @Test
    void eventRequestsAreHeldUpToTheLimitAndAnAbortMayFindNothing() {
        for (int tag = 0; tag < 4; tag++) {
            host.admin.send(capsule(0x0c, tag, EMPTY).array());
        }
        assertEquals(new Completion(0, 4, 0x105), run(host.admin, capsule(0x0c, 4, EMPTY)));
        assertEquals(
                new Completion(1, 5, 0), run(host.admin, capsule(8, 5, EMPTY).putInt(40, 77 << 16 | 1)));
    }

    @Test
    void aLogCountsCommandsAndIsFilledUpWithZerosNotWithOldData() {
        host.run(READ, 0, 1);
        host.run(WRITE, 0, 1001);
        run(host.admin, capsule(6, 0, host.admin.buffer(0, 4096)).putInt(40, 1));
        assertEquals(
                0,
                run(host.admin, capsule(2, 0, host.admin.buffer(0, 4096)).putInt(40, 1023 << 16 | 2))
                        .status());
        var log = ByteBuffer.wrap(host.admin.get(0, 512)).order(LITTLE_ENDIAN);
        assertEquals(
                List.of(1L, 2L, 1L, 1L), List.of(log.getLong(32), log.getLong(48), log.getLong(64), log.getLong(80)));
        assertArrayEquals(new byte[3584], host.admin.get(512, 3584));
    }

    @Test
    void discoveryNamesTheSubsystemAndHasNoQueues() {
        String discovery = "nqn.2014-08.org.nvmexpress.discovery";
        Link admin = queue(0);
        int controller = (int) connect(admin, 0, 0xffff, discovery, 1).result();
        configure(admin, 1);
        assertEquals(
                0,
                run(
                                admin,
                                capsule(2, 0, admin.buffer(0, 1024))
                                        .putInt(40, 255 << 16 | 0x70)
                                        .putLong(48, 1024))
                        .status());
        assertEquals(
                List.of(Integer.toString(rig.address.getPort()), TARGET, "127.0.0.1"),
                List.of(text(admin, 32, 32), text(admin, 256, 256), text(admin, 512, 256)));
        assertEquals(0x182, connect(queue(1), 1, controller, discovery, 1).status());
    }

    @Test
    @Tag("slow")
    void aHostWithoutKeepAlivesLosesAllItsQueues() {
        var silent = new NvmeInitiator(rig.client, rig.address, 2, 1);
        silent.admin.assertEnded();
        silent.link().assertEnded();
        assertEquals(0, host.run(READ, 0, 1));
    }

    @Test
    @Tag("slow")
    void keepAlivesOutlastTheTimer() throws InterruptedException {
        var alive = new NvmeInitiator(rig.client, rig.address, 2, 3000);
        for (int i = 0; i < 50; i++) {
            alive.ping();
            Thread.sleep(100);
        }
        assertEquals(0, alive.run(READ, 0, 1));
    }

    private Link queue(int id) {
        return NvmeInitiator.queue(rig.client, rig.address, id);
    }

    private static String text(Link link, int offset, int length) {
        return new String(link.get(offset, length), UTF_8).trim();
    }
}

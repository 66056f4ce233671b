package org.itapi.storage;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.itapi.InterfaceAdapter;
import org.itapi.storage.DiskTarget.Protocol;
import org.itapi.storage.Initiator.Kind;
import org.itapi.testing.Child;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class FileDeviceTest {
    private static final int SIZE = 1 << 20;

    @TempDir
    Path folder;

    /** Serves a new file, and says on which port. */
    public static void main(String[] arguments) throws Exception {
        var target = DiskTarget.listen(
                InterfaceAdapter.open("iwarp"),
                new InetSocketAddress(Node.LOOPBACK, 0),
                Protocol.valueOf(arguments[0]),
                Initiator.TARGET,
                FileDevice.create(Path.of(arguments[1]), SIZE));
        Child.reply(target.address().getPort());
        System.in.readAllBytes();
    }

    @Test
    void unsuitableFilesAreRefusedWithTheCause() throws IOException {
        refused("is a folder", () -> FileDevice.open(folder));
        refused("multiple of 512", () -> FileDevice.open(Files.write(folder.resolve("odd"), new byte[513])));
        refused("multiple of 512", () -> FileDevice.create(folder.resolve("empty"), 0));
        assertThrows(FileAlreadyExistsException.class, () -> FileDevice.create(folder.resolve("odd"), SIZE));
        assertEquals(513, Files.size(folder.resolve("odd")));
        try (var _ = FileDevice.create(folder.resolve("disk"), SIZE)) {
            refused("is locked", () -> FileDevice.openReadOnly(folder.resolve("disk")));
        }
    }

    @Test
    void aFileThatHasShrunkFailsAndDoesNotGrowBack() throws IOException {
        Path file = folder.resolve("disk");
        try (var device = FileDevice.create(file, SIZE);
                var other = FileChannel.open(file, READ, WRITE)) {
            other.truncate(4096);
            MemorySegment data = MemorySegment.ofArray(new byte[1024]);
            refused("shorter", () -> device.read(3584, data));
            refused("shorter", () -> device.write(SIZE - 1024, data));
            refused("shorter", () -> device.discard(0, SIZE));
            assertEquals(4096, Files.size(file));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"iwarp", "shm"})
    void readsFromThePageCacheSeeWritesAndNeverWhatAShrunkenFileHasLost(String name) throws IOException {
        Path file = Files.write(folder.resolve("disk"), Rig.random(1, SIZE));
        try (var adapter = InterfaceAdapter.open(name);
                var device = FileDevice.open(file);
                var target = DiskTarget.listen(
                        adapter, new InetSocketAddress(Node.LOOPBACK, 0), Protocol.SRP, "disk", device);
                var other = FileChannel.open(file, WRITE)) {
            assumeTrue(device.cache != null, "only Linux has the cache");
            Initiator initiator = Initiator.connect(Protocol.SRP, adapter, target.address(), 1);
            assertTrue(device.cache.holds(0, SIZE));
            initiator.link().put(0, Rig.random(2, 512));
            assertEquals(0, initiator.run(Kind.WRITE, 3, 1));
            assertEquals(0, initiator.run(Kind.READ, 1, 2047));
            assertArrayEquals(Rig.random(2, 512), initiator.link().get(1024, 512));
            assertArrayEquals(
                    Arrays.copyOfRange(Files.readAllBytes(file), 512, SIZE),
                    initiator.link().get(0, SIZE - 512));

            other.truncate(4096 + 512);
            assertEquals(0, initiator.run(Kind.READ, 8, 1));
            assertEquals(0x031100, initiator.run(Kind.READ, 9, 1));
            assertEquals(0x031100, initiator.run(Kind.READ, 1000, 8));
        }
    }

    @Test
    void afterOneFailedForceNoFlushSucceeds() throws IOException {
        FileChannel channel = mock();
        doThrow(new IOException("Input/output error")).doNothing().when(channel).force(false);
        var device = new FileDevice(folder.resolve("disk"), channel, false);
        refused("Input/output error", device::flush);
        refused("writes may be lost", device::flush);
        verify(channel).force(false);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aDiscardFreesWholePagesAndNothingBeside() throws IOException {
        Path file = Files.write(folder.resolve("disk"), Rig.random(1, SIZE));
        try (var device = FileDevice.open(file)) {
            device.discard(512, SIZE - 1024);
        }
        byte[] after = Files.readAllBytes(file);
        assertEquals(SIZE, after.length);
        assertTrue(Arrays.equals(after, 0, 512, Rig.random(1, SIZE), 0, 512));
        assertTrue(Arrays.equals(after, SIZE - 512, SIZE, Rig.random(1, SIZE), SIZE - 512, SIZE));
        assertArrayEquals(new byte[SIZE / 2], Arrays.copyOfRange(after, SIZE / 4, SIZE * 3 / 4));
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void flushedWritesAreForcedAndSurviveAKill(Protocol protocol) throws Exception {
        Path file = folder.resolve("disk");
        Path trace = folder.resolve("trace");
        var strace = List.of(
                "strace",
                "-f",
                "--seccomp-bpf",
                "-o",
                trace.toString(),
                "-P",
                file.toString(),
                "-e",
                "trace=pwrite64,fdatasync");
        assumeTrue(Child.works(strace), "strace is missing, or may not trace here");
        try (var child = new Child(strace, List.of("-XX:TieredStopAtLevel=1"), FileDeviceTest.class, protocol, file);
                var adapter = InterfaceAdapter.open("iwarp")) {
            Initiator initiator = connect(protocol, adapter, child);
            initiator.link().put(0, Rig.random(1, 4096));
            assertEquals(0, initiator.run(Kind.WRITE, 0, 8));
            assertEquals(0, initiator.run(Kind.FLUSH, 0, 1));
            assertEquals(0, initiator.run(Kind.WRITE_FUA, 8, 8));
            ProcessHandle tracer = ProcessHandle.of(child.pid()).orElseThrow();
            tracer.children().forEach(ProcessHandle::destroyForcibly);
            tracer.onExit().join();
        }
        List<String> calls = Files.readAllLines(trace).stream()
                .filter(line -> line.matches("\\d+ +\\w+\\(.*"))
                .map(line -> line.replaceFirst("\\d+ +(\\w+)\\(.*= ", "$1 "))
                .toList();
        assertEquals(
                List.of("pwrite64 4096", "fdatasync 0", "pwrite64 4096", "fdatasync 0"),
                calls.subList(calls.size() - 4, calls.size()));
        assertArrayEquals(Rig.random(1, 4096), Arrays.copyOf(Files.readAllBytes(file), 4096));
        assertArrayEquals(Rig.random(1, 4096), Arrays.copyOfRange(Files.readAllBytes(file), 4096, 8192));
    }

    @Test
    @Tag("slow")
    void aFullFileSystemGivesAnErrorAndKeepsWhatItHas() throws Exception {
        var small = List.of(
                "unshare",
                "-rm",
                "sh",
                "-c",
                "mount -t tmpfs -o size=64k none \"$0\" && exec \"$@\"",
                folder.toString());
        assumeTrue(Child.works(small), "this user cannot mount a tmpfs in a namespace");
        try (var child = new Child(small, List.of(), FileDeviceTest.class, Protocol.NVME, folder.resolve("disk"));
                var adapter = InterfaceAdapter.open("iwarp")) {
            Initiator initiator = connect(Protocol.NVME, adapter, child);
            initiator.link().put(0, Rig.random(1, 4096));
            assertEquals(0, initiator.run(Kind.WRITE_FUA, 0, 8));
            assertEquals(0x280, initiator.run(Kind.WRITE, 8, 256));
            assertEquals(0x280, initiator.run(Kind.WRITE, 1024, 8));
            // A discard makes room again.
            assertEquals(0, initiator.run(Kind.DISCARD, 8, 256));
            assertEquals(0, initiator.run(Kind.WRITE, 1024, 8));
            assertEquals(0, initiator.run(Kind.READ, 0, 8));
            assertArrayEquals(Rig.random(1, 4096), initiator.link().get(0, 4096));
        }
    }

    private static Initiator connect(Protocol protocol, InterfaceAdapter adapter, Child target) {
        return Initiator.connect(
                protocol, adapter, new InetSocketAddress(Node.LOOPBACK, Integer.parseInt(target.awaitReply())), 1);
    }

    private static void refused(String cause, Executable call) {
        String message = assertThrows(IOException.class, call).getMessage();
        assertTrue(message.contains(cause), message);
    }
}

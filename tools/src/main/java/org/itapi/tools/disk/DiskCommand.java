package org.itapi.tools.disk;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.itapi.InterfaceAdapter;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerMatch;
import org.itapi.storage.BlockDevice;
import org.itapi.storage.DiskTarget;
import org.itapi.storage.DiskTarget.Protocol;
import org.itapi.storage.FileDevice;
import org.itapi.tools.support.AdapterFlags;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Text;
import org.itapi.tools.support.Usage;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code itapi disk}. */
@Command(
        name = "disk",
        header = "Serve a file as a disk, over SRP, iSER or NVMe over Fabrics.",
        description = "It prints the line to type on a Linux initiator, and serves until it is stopped. There is no"
                + " login: whoever can connect can read and write the disk.",
        sortOptions = false,
        sortSynopsis = false)
@SuppressWarnings("NullAway.Init")
public final class DiskCommand implements Callable<Integer> {
    @Spec
    CommandSpec command;

    @Parameters(
            paramLabel = "FILE",
            description = "A file or a block device. Its size must be a multiple of 512 bytes.")
    Path file;

    @Option(names = "--protocol", required = true, paramLabel = "srp|iser|nvme", description = "What initiators speak.")
    Protocol protocol;

    @Option(names = "-a", paramLabel = "ADDR", description = "The address to listen on. The default is loopback.")
    @Nullable
    String host;

    @Option(
            names = "-p",
            paramLabel = "PORT",
            description = "The port; 0 picks a free one. The default is 5555 for srp, 3260 for iser and 4420 for nvme.")
    @Nullable
    Integer port;

    @Option(
            names = "--name",
            paramLabel = "IQN_OR_NQN",
            description = "The disk's name, from which its serial number follows. The default is made from the host's"
                    + " name and the file's path.")
    @Nullable
    String name;

    @Option(
            names = "--size",
            paramLabel = "BYTES",
            description = "Create FILE with this size if it is missing. K, M, G and T are powers of 1024.")
    @Nullable
    String size;

    @Option(names = "--read-only", description = "Let initiators only read.")
    boolean readOnly;

    @Option(
            names = "--allow",
            paramLabel = "ADDR[/BITS]",
            split = ",",
            description = "Admit only these addresses or networks. It may be repeated. The default is all.")
    List<String> allowed = new ArrayList<>();

    @Mixin
    AdapterFlags adapterFlags;

    @Override
    public Integer call() throws InterruptedException {
        Usage.between(command, "-p", port == null ? 0 : port, 0, 0xFFFF);
        var address = new InetSocketAddress(Addresses.resolve(host), port != null ? port : Initiators.port(protocol));
        List<PeerMatch> peers = allowed.stream().map(this::peers).toList();
        var closed = new CompletableFuture<Boolean>();
        try (var adapter = adapterFlags.open();
                FileDevice device = open()) {
            admitOnly(adapter, peers);
            String chosen = name != null ? name : Initiators.defaultName(protocol, file.toRealPath());
            try (var target =
                    Usage.check(command, () -> DiskTarget.listen(adapter, address, protocol, chosen, device))) {
                // A signal disconnects the initiators and flushes the file before the JVM ends.
                var stop = new CountDownLatch(1);
                Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                    stop.countDown();
                    closed.completeOnTimeout(false, 30, TimeUnit.SECONDS).join();
                }));
                announce(target, device);
                stop.await();
            }
        } catch (NoSuchFileException e) {
            throw new CommandFailure(
                    size == null
                            ? "%s does not exist. Give --size to create it.".formatted(file)
                            : "The folder of %s does not exist. Create it first.".formatted(file),
                    e);
        } catch (AccessDeniedException e) {
            throw new CommandFailure(
                    "This user may not open %s. Change its permissions%s."
                            .formatted(file, readOnly ? "" : ", or give --read-only"),
                    e);
        } catch (IOException e) {
            throw new CommandFailure(String.valueOf(e.getMessage()), e);
        } finally {
            closed.complete(true);
        }
        return ExitCode.OK;
    }

    private FileDevice open() throws IOException {
        if (size != null) {
            long bytes = Text.parseBytes(size);
            Usage.require(
                    command,
                    bytes > 0 && bytes % BlockDevice.BLOCK_SIZE == 0,
                    "--size must be a positive multiple of 512 bytes, such as 64M or 2G, but is '%s'.".formatted(size));
            if (!Files.exists(file)) {
                FileDevice.create(file, bytes).close();
            }
            Usage.require(
                    command,
                    Files.size(file) == bytes,
                    "%s exists and has %d bytes, not %d. Leave out --size, or resize it with truncate(1)."
                            .formatted(file, Files.size(file), bytes));
        }
        return readOnly ? FileDevice.openReadOnly(file) : FileDevice.open(file);
    }

    private PeerMatch peers(String given) {
        String[] parts = given.strip().split("/", 2);
        Usage.require(
                command,
                !parts[0].isEmpty() && (parts.length == 1 || parts[1].matches("[0-9]{1,3}")),
                "--allow takes an address or a network such as 192.0.2.0/24, but not '%s'.".formatted(given));
        InetAddress address = Addresses.resolve(parts[0]);
        return parts.length == 1
                ? PeerMatch.address(address)
                : Usage.check(command, () -> PeerMatch.prefix(address, Integer.parseInt(parts[1])));
    }

    private static void admitOnly(InterfaceAdapter adapter, List<PeerMatch> peers) {
        if (!peers.isEmpty()) {
            // From the wildcard's entry, so that what other options ask of every peer still holds.
            PeerAttributes usual = adapter.peers().entries().getOrDefault(PeerMatch.any(), PeerAttributes.defaults());
            adapter.peers().put(PeerMatch.any(), usual.withAdmission(Admission.DENY));
            peers.forEach(match -> adapter.peers().put(match, usual));
        }
    }

    private void announce(DiskTarget target, FileDevice device) {
        var err = command.commandLine().getErr();
        err.println("Listening on %s with %s: %s, %s%s"
                .formatted(
                        Addresses.format(target.address()),
                        adapterFlags.name(),
                        target.name(),
                        Text.bytes(device.size()),
                        readOnly ? ", read-only" : ""));
        if (adapterFlags.name().equals("shm")) {
            err.println("Linux's initiators cannot reach shm. For them, give --adapter iwarp.");
        }
        if (target.address().getAddress().isLoopbackAddress()) {
            err.println("Other hosts cannot reach loopback. For them, give -a with an address of this host.");
        }
        err.println("On the initiator, as root" + Initiators.hint(protocol, target.address()) + ":");
        command.commandLine().getOut().println(Initiators.attachLine(protocol, target.address(), target.name()));
    }
}

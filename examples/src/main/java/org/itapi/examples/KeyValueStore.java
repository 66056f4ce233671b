package org.itapi.examples;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32C;
import org.itapi.Access;
import org.itapi.RemoteBuffer;
import org.itapi.sockets.RdmaSocket;
import org.itapi.sockets.RdmaSockets;

/**
 * A key-value store whose lookups are one-sided Reads, so that they cost the server's code nothing. Updates go down the stream.
 *
 * <p>The table is open-addressed, with slots of a checksum, two lengths, a key and a value. A Read can overlap an update, so
 * the client checks the checksum and reads again.
 */
public final class KeyValueStore {
    private static final int SLOTS = 4096;
    private static final int SLOT = 256;
    private static final int HEADER = 6;
    private static final int PROBES = 32;

    private record Entry(String key, String value) {
        byte[] encode() {
            byte[] name = key.getBytes(StandardCharsets.UTF_8);
            byte[] text = value.getBytes(StandardCharsets.UTF_8);
            if (name.length == 0 || HEADER + name.length + text.length > SLOT) {
                throw new IllegalArgumentException(
                        "A key needs 1 byte or more, and with its value at most " + (SLOT - HEADER) + ".");
            }
            var slot = ByteBuffer.allocate(SLOT)
                    .putInt(0)
                    .put((byte) name.length)
                    .put((byte) text.length)
                    .put(name)
                    .put(text);
            return slot.putInt(0, checksum(slot.array())).array();
        }

        /** Returns nothing for a slot that is torn, malformed or empty. */
        static Optional<Entry> decode(byte[] slot) {
            int name = Byte.toUnsignedInt(slot[4]);
            int text = Byte.toUnsignedInt(slot[5]);
            return name == 0
                            || HEADER + name + text > SLOT
                            || ByteBuffer.wrap(slot).getInt() != checksum(slot)
                    ? Optional.empty()
                    : Optional.of(new Entry(
                            new String(slot, HEADER, name, StandardCharsets.UTF_8),
                            new String(slot, HEADER + name, text, StandardCharsets.UTF_8)));
        }

        private static int checksum(byte[] slot) {
            var crc = new CRC32C();
            crc.update(slot, 4, SLOT - 4);
            return (int) crc.getValue();
        }
    }

    private KeyValueStore() {}

    public static void main(String[] args) {
        Program.run(
                args,
                "  KeyValueStore serve ADAPTER HOST PORT\n  KeyValueStore ask ADAPTER HOST PORT KEY=VALUE|KEY...",
                Map.of("serve", KeyValueStore::serve, "ask", KeyValueStore::ask));
    }

    private static long offset(String key, int probe) {
        return (long) Math.floorMod(key.hashCode() + probe, SLOTS) * SLOT;
    }

    private static void serve(RdmaSockets rdma, InetSocketAddress address, List<String> rest) throws IOException {
        Program.require(rest.isEmpty());
        MemorySegment table = Arena.global().allocate((long) SLOTS * SLOT);
        Program.serve(rdma, address, socket -> {
            OutputStream out = socket.getOutputStream();
            out.write(socket.expose(table, Access.REMOTE_READ).remoteBuffer().toBytes());
            byte[] slot = new byte[SLOT];
            while (socket.getInputStream().readNBytes(slot, 0, SLOT) == SLOT) {
                out.write(store(table, slot) ? 1 : 0);
            }
        });
    }

    private static synchronized boolean store(MemorySegment table, byte[] slot) {
        Optional<String> key = Entry.decode(slot).map(Entry::key);
        for (int probe = 0; key.isPresent() && probe < PROBES; probe++) {
            MemorySegment place = table.asSlice(offset(key.get(), probe), SLOT);
            Optional<String> there =
                    Entry.decode(place.toArray(ValueLayout.JAVA_BYTE)).map(Entry::key);
            if (there.isEmpty() || there.equals(key)) {
                place.copyFrom(MemorySegment.ofArray(slot));
                return true;
            }
        }
        return false;
    }

    private static void ask(RdmaSockets rdma, InetSocketAddress address, List<String> commands)
            throws IOException, InterruptedException, ExecutionException {
        Program.require(!commands.isEmpty());
        try (RdmaSocket socket = Program.connect(rdma, address)) {
            var table = RemoteBuffer.fromBytes(socket.getInputStream().readNBytes(RemoteBuffer.BYTES));
            for (String command : commands) {
                String[] parts = command.split("=", 2);
                if (parts.length == 1) {
                    System.out.println(get(socket, table, command)
                            .map(value -> command + "=" + value.replaceAll("\\p{Cc}", "?"))
                            .orElse(command + " is not there"));
                    continue;
                }
                socket.getOutputStream().write(new Entry(parts[0], parts[1]).encode());
                if (socket.getInputStream().read() != 1) {
                    throw new IOException("The table has no room for " + parts[0]);
                }
            }
        }
    }

    private static Optional<String> get(RdmaSocket socket, RemoteBuffer table, String key)
            throws IOException, InterruptedException, ExecutionException {
        byte[] slot = new byte[SLOT];
        for (int probe = 0, torn = 0; probe < PROBES; ) {
            socket.readRemote(table.slice(offset(key, probe), SLOT), ByteBuffer.wrap(slot))
                    .orTimeout(Program.TIMEOUT_MS, TimeUnit.MILLISECONDS)
                    .get();
            Optional<Entry> entry = Entry.decode(slot);
            if (Arrays.equals(slot, new byte[SLOT])) {
                break;
            } else if (entry.isPresent() && entry.get().key.equals(key)) {
                return entry.map(Entry::value);
            } else if (entry.isPresent()) {
                probe++;
            } else if (++torn == 100_000) {
                throw new IOException("The slot of " + key + " never settled.");
            }
        }
        return Optional.empty();
    }
}

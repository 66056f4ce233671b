package org.itapi.examples;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.zip.CRC32C;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.util.CompletionRouter;

/**
 * A key-value store whose lookups are one-sided Reads, so that they cost the server's code nothing. Updates are Sends.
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

    private static void serve(InterfaceAdapter adapter, InetSocketAddress address, List<String> rest) {
        Program.require(rest.isEmpty());
        var zone = adapter.createProtectionZone();
        var table = zone.allocate((long) SLOTS * SLOT, Access.REMOTE_READ);
        var completions = adapter.createCompletionDispatcher(4096);
        var connections = adapter.createConnectionDispatcher(16);
        var events = adapter.createAggregateDispatcher(Program.listen(adapter, address), connections, completions);
        while (true) {
            try {
                switch (events.take(Program.FOREVER)) {
                    case ConnectionRequest request -> {
                        var endpoint = zone.createEndpoint(completions, connections);
                        var inbox = zone.allocate(SLOT);
                        endpoint.attach(inbox);
                        endpoint.postReceive(inbox.buffer(), 0);
                        request.accept(endpoint, table.remoteBuffer().toBytes());
                    }
                    case ConnectionEvent event
                    when event.isTerminal() -> {
                        event.endpoint().close();
                        inbox(event.endpoint()).close();
                    }
                    case Completion update
                    when update.isSuccess() && update.endpoint().isOpen() -> {
                        var inbox = inbox(update.endpoint());
                        boolean stored = store(table.segment(), inbox.segment().toArray(ValueLayout.JAVA_BYTE));
                        update.endpoint().postReceive(inbox.buffer(), 0);
                        // An empty answer means yes.
                        update.endpoint().postSend(table.slice(0, stored ? 0 : 1), 0, PostFlags.UNSIGNALLED);
                    }
                    default -> {}
                }
            } catch (ItException e) {
                System.err.println("A client was not served: " + e.getMessage());
            }
        }
    }

    private static LocalMemoryRegion inbox(Endpoint endpoint) {
        return (LocalMemoryRegion) Objects.requireNonNull(endpoint.attachment());
    }

    private static boolean store(MemorySegment table, byte[] slot) {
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

    private static void ask(InterfaceAdapter adapter, InetSocketAddress address, List<String> commands)
            throws IOException {
        Program.require(!commands.isEmpty());
        var zone = adapter.createProtectionZone();
        var completions = adapter.createCompletionDispatcher(16);
        var connections = adapter.createConnectionDispatcher(1);
        var endpoint = zone.createEndpoint(completions, connections);
        // Some iWARP devices fill a Read's sink only if it has this right.
        var memory = zone.allocate(2L * SLOT, Access.REMOTE_WRITE);
        endpoint.connect(address);
        var table = RemoteBuffer.fromBytes(
                connections.take(Program.TIMEOUT).orThrow().privateData());
        try (var router = CompletionRouter.attach(completions, _ -> {})) {
            for (String command : commands) {
                String[] parts = command.split("=", 2);
                if (parts.length == 1) {
                    System.out.println(get(router, endpoint, memory.slice(0, SLOT), table, command)
                            .map(value -> command + "=" + value.replaceAll("\\p{Cc}", "?"))
                            .orElse(command + " is not there"));
                    continue;
                }
                memory.segment().asByteBuffer().put(new Entry(parts[0], parts[1]).encode());
                var answer = router.call(Program.TIMEOUT, cookie -> {
                    endpoint.postReceive(memory.slice(SLOT, 1), cookie);
                    endpoint.postSend(memory.slice(0, SLOT), 0, PostFlags.UNSIGNALLED);
                });
                if (answer.length() > 0) {
                    throw new IOException("The table has no room for " + parts[0]);
                }
            }
        }
    }

    // tag::get[]
    private static Optional<String> get(
            CompletionRouter router, Endpoint endpoint, LocalBuffer sink, RemoteBuffer table, String key)
            throws IOException {
        for (int probe = 0, torn = 0; probe < PROBES; ) {
            RemoteBuffer source = table.slice(offset(key, probe), SLOT);
            router.call(Program.TIMEOUT, cookie -> endpoint.postRead(sink, source, cookie));
            byte[] slot = sink.segment().toArray(ValueLayout.JAVA_BYTE);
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
    // end::get[]
}

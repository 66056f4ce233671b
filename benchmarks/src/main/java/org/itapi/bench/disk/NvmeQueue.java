package org.itapi.bench.disk;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.itapi.tools.support.Connections.PATIENCE;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.itapi.Access;
import org.itapi.CompletionDispatcher;
import org.itapi.CompletionView;
import org.itapi.Endpoint;
import org.itapi.InterfaceAdapter;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.tools.support.CommandFailure;

/** Just enough of an NVMe host's queue to read and write. Each tag has a command and a buffer. For one thread. */
final class NvmeQueue {
    static final int DEPTH = 32;
    static final int WRITE = 1;
    static final int READ = 2;

    private static final int FABRICS = 0x7f;
    private static final int COMMAND = 64;
    private static final int COMPLETION = 16;
    private static final int COMPLETIONS = DEPTH * COMMAND;

    final ByteBuffer data;
    private final CompletionDispatcher completions;
    private final Endpoint endpoint;
    private final LocalMemoryRegion buffers;
    private final LocalMemoryRegion messages;
    private final ByteBuffer fields;
    private final Consumer<CompletionView> handler = this::completed;
    private IntConsumer listener = _ -> {};
    private int finished;
    private int result;

    private NvmeQueue(InterfaceAdapter adapter, InetSocketAddress target, int id, int bytes) {
        var zone = adapter.createProtectionZone();
        var events = adapter.createConnectionDispatcher(1);
        completions = adapter.createCompletionDispatcher(8 * DEPTH);
        endpoint = zone.createEndpoint(completions, events);
        buffers = zone.allocate(bytes, Access.REMOTE_READ, Access.REMOTE_WRITE);
        messages = zone.allocate(DEPTH * (COMMAND + COMPLETION));
        data = little(buffers.segment());
        fields = little(messages.segment());
        for (int slot = 0; slot < DEPTH; slot++) {
            receive(slot);
        }
        var request = new byte[32];
        little(MemorySegment.ofArray(request))
                .putShort(2, (short) id)
                .putShort(4, (short) (DEPTH + 1))
                .putShort(6, (short) DEPTH);
        endpoint.connect(target, request);
        events.take(PATIENCE).orThrow();
    }

    /** Makes a controller, and returns its one I/O queue, with so many bytes for buffers. */
    static NvmeQueue connect(InterfaceAdapter adapter, InetSocketAddress target, String name, int bytes) {
        var admin = new NvmeQueue(adapter, target, 0, 1024);
        int controller = admin.bind(0, 0xffff, name);
        admin.command(0, FABRICS, 0, 0).putInt(44, 0x14).putInt(48, 0x46_0001); // Enables it.
        admin.run();
        var queue = new NvmeQueue(adapter, target, 1, bytes);
        queue.bind(1, controller, name);
        return queue;
    }

    private int bind(int id, int controller, String name) {
        data.putShort(16, (short) controller).put(256, name.getBytes(US_ASCII)).put(512, "bench".getBytes(US_ASCII));
        command(0, FABRICS, 0, 1024).putInt(4, 1).putShort(42, (short) id).putShort(44, (short) DEPTH);
        return run();
    }

    /** Starts a read or write whose buffer is at {@code tag * length} in {@link #data}. It leaves with the next poll. */
    void submit(int tag, int opcode, long block, int length) {
        int at = tag * COMMAND;
        command(tag, opcode, tag * length, length)
                .putInt(at + 4, 1)
                .putLong(at + 40, block)
                .putInt(at + 48, length / 512 - 1);
        send(tag);
    }

    /** Gives the tags of finished commands to a listener, and waits if there are none. */
    void poll(IntConsumer tags) {
        listener = tags;
        if (completions.poll(handler, DEPTH) == 0 && !completions.await(PATIENCE)) {
            throw new CommandFailure("The target has stopped answering.");
        }
    }

    private ByteBuffer command(int tag, int opcode, int offset, int length) {
        int at = tag * COMMAND;
        messages.segment().asSlice(at, COMMAND).fill((byte) 0);
        return fields.putInt(at, tag << 16 | 0x4000 | opcode)
                .putLong(at + 24, buffers.remoteBuffer().address() + offset)
                .putInt(at + 32, length)
                .putInt(at + 35, buffers.remoteBuffer().key())
                .put(at + 39, (byte) 0x40);
    }

    private int run() {
        send(0);
        for (int before = finished; finished == before; ) {
            poll(_ -> {});
        }
        return result;
    }

    private void send(int tag) {
        endpoint.postSend(messages.slice((long) tag * COMMAND, COMMAND), tag, PostFlags.MORE);
    }

    private void receive(int slot) {
        endpoint.postReceive(messages.slice(COMPLETIONS + (long) slot * COMPLETION, COMPLETION), slot, PostFlags.MORE);
    }

    private void completed(CompletionView completion) {
        if (!completion.isSuccess()) {
            throw new CommandFailure("The connection ended: " + completion.status());
        } else if (completion.operation() == Operation.RECEIVE) {
            int at = COMPLETIONS + (int) completion.cookie() * COMPLETION;
            int tag = fields.getShort(at + 12);
            if (fields.getShort(at + 14) != 0) {
                throw new CommandFailure("A command failed with status 0x%x.".formatted(fields.getShort(at + 14)));
            }
            result = fields.getInt(at);
            finished++;
            receive((int) completion.cookie());
            listener.accept(tag);
        }
    }

    private static ByteBuffer little(MemorySegment memory) {
        return memory.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
    }
}

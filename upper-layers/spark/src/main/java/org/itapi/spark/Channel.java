package org.itapi.spark;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Queue;
import java.util.function.Consumer;
import org.itapi.CompletionView;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.util.MemoryAllocator;
import org.itapi.util.MemoryAllocator.Lease;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One connection's endpoint, with its messages and Reads. What does not fit the send queue waits here, in order.
 *
 * <p>Any thread may call it. It calls its owner with no lock of its own held.
 */
final class Channel {
    interface Owner {
        default void established() {}

        void received(byte[] message) throws ProtocolException;

        /** Called once, when no operation uses any memory any more. */
        void ended(String cause);
    }

    static final int RECEIVES = 2 * Messages.SLOTS;

    /** A Send if there is no source. The channel owns the memory until it calls {@code done}. */
    private record Work(Lease memory, @Nullable RemoteBuffer source, Consumer<Lease> done) {}

    private final Endpoint endpoint;
    private final MemoryAllocator messageMemory;
    private final Owner owner;
    private final Lease inbox;
    private final Queue<Work> waiting = new ArrayDeque<>();
    private final Queue<Work> posted = new ArrayDeque<>();
    private boolean ended;

    /** Takes over an unconnected endpoint. If it throws, the caller closes that. */
    Channel(Endpoint endpoint, MemoryAllocator messageMemory, Owner owner) {
        this.endpoint = endpoint;
        this.messageMemory = messageMemory;
        this.owner = owner;
        inbox = messageMemory.allocate((long) RECEIVES * Messages.LARGEST);
    }

    /** Posts the receives, and then connects or accepts. A failure ends the channel. */
    void start(Consumer<Endpoint> connect) {
        endpoint.attach(this);
        guarded(() -> {
            for (int i = 0; i < RECEIVES; i++) {
                endpoint.postReceive(receiveBuffer(i), i);
            }
            connect.accept(endpoint);
        });
    }

    /** Queues a message for the next {@link #flush}. */
    synchronized void send(byte[] message) {
        if (!ended) {
            Lease memory = messageMemory.allocate(message.length);
            memory.segment().copyFrom(MemorySegment.ofArray(message));
            waiting.add(new Work(memory, null, Lease::close));
        }
    }

    /** Queues a Read for the next {@link #flush}. If the channel ends first, it closes the sink. */
    synchronized void read(Lease sink, RemoteBuffer source, Consumer<Lease> done) {
        if (ended) {
            sink.close();
        } else {
            waiting.add(new Work(sink, source, done));
        }
    }

    /** Posts as much as there is room for. */
    synchronized void flush() {
        for (Work work; (work = waiting.peek()) != null; posted.add(waiting.remove())) {
            // Reads are posted by the polling thread, whose next poll sends them off together.
            Lease memory = work.memory;
            boolean taken = work.source == null
                    ? endpoint.tryPostSend(memory.region(), memory.offset(), memory.length(), 0, PostFlags.NONE)
                    : endpoint.tryPostRead(
                            memory.region(), memory.offset(), memory.length(), work.source, 0, 0, PostFlags.MORE);
            if (!taken) {
                return;
            }
        }
    }

    void completed(CompletionView completion) {
        if (completion.status() == Status.FLUSHED) {
            // The connection's last event has the cause.
            return;
        }
        if (!completion.isSuccess()) {
            guarded(() -> completion.copy().orThrow());
        } else if (completion.operation() == Operation.RECEIVE) {
            guarded(() -> {
                byte[] message = takeMessage((int) completion.cookie(), completion.length());
                if (message != null) {
                    owner.received(message);
                }
            });
        } else {
            guarded(this::finishOldest);
        }
    }

    void changed(ConnectionEvent event) {
        if (event.isTerminal()) {
            end(event.failure().map(Failure::toString).orElse("The peer disconnected."));
        } else if (event.kind() == ConnectionEvent.Kind.ESTABLISHED) {
            guarded(owner::established);
        }
    }

    interface Step {
        void run() throws ProtocolException;
    }

    /** Runs a step and then flushes. If either fails, the channel ends, so that nobody is left waiting for a block. */
    void guarded(Step step) {
        try {
            step.run();
            flush();
        } catch (ProtocolException | ItException e) {
            end(String.valueOf(e.getMessage()));
        } catch (RuntimeException | Error e) {
            LoggerFactory.getLogger(Channel.class).warn("A shuffle connection failed unexpectedly", e);
            end(e.toString());
        }
    }

    void end(String cause) {
        var unfinished = new ArrayList<Work>();
        synchronized (this) {
            if (ended) {
                return;
            }
            ended = true;
            unfinished.addAll(posted);
            unfinished.addAll(waiting);
            posted.clear();
            waiting.clear();
        }
        // Until this returns, a Read may still fill its sink.
        endpoint.close();
        unfinished.forEach(work -> work.memory.close());
        inbox.close();
        owner.ended(cause);
    }

    private void finishOldest() {
        Work work;
        synchronized (this) {
            work = posted.poll();
        }
        if (work != null) {
            work.done.accept(work.memory);
        }
    }

    private synchronized byte @Nullable [] takeMessage(int index, long length) {
        if (ended) {
            return null;
        }
        LocalBuffer buffer = receiveBuffer(index);
        byte[] message = buffer.segment().asSlice(0, length).toArray(ValueLayout.JAVA_BYTE);
        endpoint.postReceive(buffer, index);
        return message;
    }

    private LocalBuffer receiveBuffer(int index) {
        return inbox.buffer().slice((long) index * Messages.LARGEST, Messages.LARGEST);
    }
}

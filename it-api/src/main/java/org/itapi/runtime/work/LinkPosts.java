package org.itapi.runtime.work;

import static org.itapi.runtime.work.Poster.NOT_FOR_WRITE;
import static org.itapi.runtime.work.Poster.checkFlags;

import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.Status;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.memory.BindState;
import org.itapi.runtime.memory.Binding;
import org.itapi.runtime.memory.MemoryRegion;
import org.itapi.runtime.memory.NarrowWindows;
import org.itapi.runtime.memory.Window;
import org.itapi.runtime.memory.ZoneMemory;
import org.itapi.runtime.ring.MemoryView;
import org.itapi.runtime.ring.WorkRecord;
import org.jspecify.annotations.Nullable;

/** The posts that link and unlink windows and regions. A link's state changes only once the post has its room. */
public final class LinkPosts {
    private static final PostFlags NOT_FOR_UNLINK = NOT_FOR_WRITE.without(PostFlags.UNLINK_FENCE);

    private final EndpointQueues queues;
    private final Poster poster;
    private final ZoneMemory memory;
    private final WorkQueue sends;
    private final NarrowWindows narrow;

    public LinkPosts(EndpointQueues queues, Poster poster, NarrowWindows narrow) {
        this.queues = queues;
        this.poster = poster;
        this.narrow = narrow;
        memory = queues.memory;
        sends = queues.sends;
    }

    public RemoteBuffer link(
            RemoteMemoryRegion argument, LocalBuffer buffer, MemoryOptions options, long cookie, PostFlags flags) {
        Window window = window(argument);
        if (buffer.sliceCount() != 1 || buffer.length() == 0) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "A window covers one slice of 1 byte or more, but the buffer has %d bytes in %d. Give one slice.",
                    buffer.length(),
                    buffer.sliceCount());
        }
        MemoryView region = memory.check(buffer.region(0), buffer.offset(0), 0, false);
        if (((MemoryRegion) region.handle).isLinkable()) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "A window cannot be linked to a linkable region. Use a registered or allocated one.");
        }
        if (options.zeroBased()) {
            queues.rules.require(Capability.ZERO_BASED_WINDOWS);
            if (window.scope() != RemoteMemoryRegion.Scope.NARROW) {
                throw Errors.of(
                        Status.UNSUPPORTED,
                        "Only a narrow window can be zero-based. Use a narrow one, or absolute addresses.");
            }
        }
        MemorySegment segment = buffer.segment();
        memory.features.check(options, region.writable ? segment : segment.asReadOnly());
        region.region.checkWindow(buffer.length());
        return link(window.links, segment, buffer, options, cookie, flags);
    }

    public RemoteBuffer link(
            LocalMemoryRegion region, MemorySegment segment, MemoryOptions options, long cookie, PostFlags flags) {
        BindState state = stateOf(region);
        memory.checkForeign(segment);
        memory.features.requireIf(options.zeroBased(), Capability.ZERO_BASED_REGIONS);
        memory.features.check(options, segment);
        return link(state, segment, LocalBuffer.EMPTY, options, cookie, flags);
    }

    private RemoteBuffer link(
            BindState state,
            MemorySegment segment,
            LocalBuffer buffer,
            MemoryOptions options,
            long cookie,
            PostFlags flags) {
        checkFlags(flags, NOT_FOR_WRITE, Operation.LINK);
        Supplier<WorkRecord> draft = () -> {
            WorkRecord record = poster.draft(sends, Operation.LINK, cookie, flags, 0, 0, 0);
            record.clearBuffer();
            if (buffer.sliceCount() > 0) {
                // A window may be longer than any message.
                record.setBuffer(
                        memory.check(buffer.region(0), buffer.offset(0), 0, false), buffer.offset(0), buffer.length());
                record.moved = 0;
            }
            return record;
        };
        return orFull(post(draft, () -> state.link(narrow, segment, buffer, options)))
                .remoteBuffer();
    }

    public void unlink(RemoteMemoryRegion window, long cookie, PostFlags flags) {
        unlink(window(window).links, cookie, flags);
    }

    public void unlink(LocalMemoryRegion region, long cookie, PostFlags flags) {
        unlink(stateOf(region), cookie, flags);
    }

    private void unlink(BindState state, long cookie, PostFlags flags) {
        checkFlags(flags, NOT_FOR_UNLINK, Operation.UNLINK);
        Supplier<WorkRecord> draft = () -> {
            WorkRecord record = poster.draft(sends, Operation.UNLINK, cookie, flags, 0, 0, 0);
            record.clearBuffer();
            return record;
        };
        orFull(post(draft, () -> state.unlink(narrow)));
    }

    /** Returns the memory of a window that a Read may fill. */
    LocalBuffer sinkOf(RemoteMemoryRegion window) {
        Binding binding = window(window).links.currentOn(narrow);
        if (!binding.options().access().contains(Access.REMOTE_WRITE)) {
            throw Errors.of(
                    Status.ACCESS_VIOLATION,
                    "A Read fills its window as a Write would. Link the window with REMOTE_WRITE.");
        }
        return binding.buffer;
    }

    boolean tryReadAndUnlinkRegion(LocalBuffer sink, RemoteBuffer source, long cookie, PostFlags flags) {
        if (sink.sliceCount() != 1) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "UNLINK_SINK needs a sink of one slice, but this has %d. Use one.",
                    sink.sliceCount());
        }
        BindState state = Errors.own(MemoryRegion.class, sink.region(0)).links();
        return readAndUnlink(state, sink, source, cookie, flags) != null;
    }

    void readAndUnlinkWindow(
            RemoteMemoryRegion window, LocalBuffer sink, RemoteBuffer source, long cookie, PostFlags flags) {
        orFull(readAndUnlink(window(window).links, sink, source, cookie, flags));
    }

    private @Nullable Binding readAndUnlink(
            BindState state, LocalBuffer sink, RemoteBuffer source, long cookie, PostFlags flags) {
        Supplier<WorkRecord> draft = () -> {
            WorkRecord read = poster.draft(
                    sends, Operation.READ, cookie, flags, WorkRecord.HIDDEN, source.key(), source.address());
            poster.fill(read, sink);
            return read;
        };
        return post(draft, () -> state.unlink(narrow));
    }

    /** Posts a record with a change of a link, or returns null if there is no room. */
    private @Nullable Binding post(Supplier<WorkRecord> draft, Supplier<Binding> change) {
        int tries = 0;
        do {
            queues.lock.lock();
            try {
                WorkRecord record = draft.get();
                if (sends.reserve(record)) {
                    return submit(record, change);
                }
            } finally {
                queues.lock.unlock();
            }
        } while (Poster.mayRetry(sends, tries++));
        return null;
    }

    private Binding submit(WorkRecord record, Supplier<Binding> change) {
        boolean twoParts = record.has(WorkRecord.HIDDEN);
        Binding binding = null;
        try {
            WorkRecord carrier = twoParts ? unlinkAfter(record) : record;
            carrier.prepareLink();
            binding = change.get();
            carrier.setLink(binding, binding.key);
        } finally {
            if (binding == null) {
                sends.cancel(record);
            }
        }
        sends.submitFenced(twoParts ? 2 : 1);
        return binding;
    }

    /** Follows a Read with a fenced unlink, which completes in its name and takes over its room. */
    private WorkRecord unlinkAfter(WorkRecord read) {
        sends.ring.makeRoom(2);
        long id = read.id() + 1;
        WorkRecord unlink = sends.ring.get(id);
        int marks = (read.marks & (WorkRecord.QUIET | WorkRecord.SILENT | WorkRecord.RESERVED));
        PostFlags flags = read.flags().with(PostFlags.UNLINK_FENCE);
        unlink.start(id, Operation.UNLINK, read.cookie, flags, marks | WorkRecord.COMPLETES_READ, 0, 0);
        unlink.clearBuffer();
        unlink.moved = read.moved;
        return unlink;
    }

    private Binding orFull(@Nullable Binding posted) {
        if (posted == null) {
            throw sends.full();
        }
        return posted;
    }

    private Window window(RemoteMemoryRegion argument) {
        Window window = Errors.own(Window.class, argument);
        memory.requireMine(window, window.memory);
        return window;
    }

    private BindState stateOf(LocalMemoryRegion argument) {
        queues.rules.require(Capability.LINKABLE_REGIONS);
        MemoryRegion region = Errors.own(MemoryRegion.class, argument);
        memory.requireMine(region, region.memory);
        return region.links();
    }
}

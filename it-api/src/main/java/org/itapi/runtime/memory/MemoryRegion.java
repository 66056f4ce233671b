package org.itapi.runtime.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.ItException;
import org.itapi.Limit;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Errors;
import org.itapi.runtime.handle.Stalls;
import org.itapi.runtime.ring.MemoryView;
import org.itapi.runtime.ring.MemoryView.Origin;
import org.itapi.spi.Region;
import org.jspecify.annotations.Nullable;

/** A local region: registered once, or linked to memory by posted operations. */
public final class MemoryRegion extends AbstractHandle implements LocalMemoryRegion {
    public final ZoneMemory memory;

    /** The windows that may be linked to this region. */
    final Set<BindState> windows = ConcurrentHashMap.newKeySet(1);

    private final Origin origin;
    private final @Nullable Arena arena;
    private @Nullable BindState links;

    /** Null while the region is unlinked, and once it is closed. */
    private volatile @Nullable MemoryView view;

    /** The last view of a registered region, whose length and options stay readable after the close. */
    private volatile @Nullable MemoryView registered;

    private MemoryRegion(ZoneMemory memory, Origin origin, @Nullable Arena arena) {
        super(Kind.REGION);
        this.memory = memory;
        this.origin = origin;
        this.arena = arena;
    }

    /** Registers memory. The region closes the arena, if it is given one. */
    public static MemoryRegion register(
            ZoneMemory memory, MemorySegment segment, MemoryOptions asked, Origin origin, @Nullable Arena arena) {
        MemoryOptions options = asked.withReadOnly(asked.readOnly() || segment.isReadOnly());
        memory.features.requireIf(options.zeroBased(), Capability.ZERO_BASED_REGIONS);
        memory.features.check(options, segment);
        var made = new MemoryRegion(memory, origin, arena);
        made.showRegistered(memory.provider.register(segment, options), segment, options);
        return made;
    }

    public static MemoryRegion unlinked(ZoneMemory memory) {
        var made = new MemoryRegion(memory, Origin.FOREIGN, null);
        made.links = new BindState(memory, made, false, memory.provider::createUnlinkedRegion, made::showLinked);
        return made;
    }

    private void showRegistered(Region region, MemorySegment segment, MemoryOptions options) {
        registered = new MemoryView(this, region, segment, options, region.key(), origin, memory.messageSize);
        show(registered);
    }

    private void showLinked(@Nullable Binding link) {
        show(
                link == null
                        ? null
                        : new MemoryView(
                                this,
                                (Region) link.target(),
                                link.memory(),
                                link.options(),
                                link.key,
                                origin,
                                memory.messageSize));
    }

    private void show(@Nullable MemoryView next) {
        MemoryView old = view;
        view = next;
        if (old != null) {
            old.retire();
        }
    }

    public boolean isLinkable() {
        return links != null;
    }

    public BindState links() {
        if (links == null) {
            throw Errors.of(
                    Status.INVALID_ARGUMENT,
                    "This region was registered with its memory, so it cannot be linked or unlinked. Use createUnlinkedRegion, or close it.");
        }
        return links;
    }

    @Nullable
    MemoryView view() {
        return view;
    }

    static ItException notLinked() {
        return Errors.of(
                Status.INVALID_STATE, "The region is not linked to memory. Link it with Endpoint.postLink first.");
    }

    private @Nullable MemoryView shown() {
        return isLinkable() ? view : registered;
    }

    @Override
    public ProtectionZone zone() {
        return memory.zone;
    }

    @Override
    public MemorySegment segment() {
        requireOpen();
        MemoryView now = shown();
        return now != null ? now.segment : MemorySegment.NULL;
    }

    @Override
    public long length() {
        MemoryView now = shown();
        return now != null ? now.length : 0;
    }

    @Override
    public MemoryOptions options() {
        MemoryView now = shown();
        return now != null ? now.options : MemoryOptions.defaults();
    }

    @Override
    public boolean isLinked() {
        return view != null && isOpen();
    }

    @Override
    public LocalBuffer slice(long offset, long length) {
        requireOpen();
        return LocalBuffer.of(this, offset, length);
    }

    @Override
    public RemoteBuffer remoteBuffer() {
        requireOpen();
        MemoryView now = shown();
        if (now == null) {
            throw notLinked();
        }
        return RemoteBuffer.of(now.key, now.options.zeroBased() ? 0 : now.segment.address(), now.length);
    }

    @Override
    public synchronized void modify(Access... access) {
        memory.features.require(Capability.REGION_MODIFY);
        runWhileOpen(() -> {
            MemoryView old = registered;
            if (old == null) {
                throw Errors.of(
                        Status.INVALID_ARGUMENT,
                        "A linked region gets its rights from its link. Unlink it and link it again.");
            }
            MemoryOptions options = old.options.withAccess(access);
            memory.features.check(options, old.segment);
            var stalls = new Stalls();
            stalls.run(() -> old.region.modify(options));
            showRegistered(old.region, old.segment, options);
            stalls.throwIfAny();
        });
    }

    @Override
    protected void release() {
        memory.features.uncount(Limit.REGIONS);
        if (links != null) {
            links.close();
            return;
        }
        show(null);
        memory.awaitPosts();
        var stalls = new Stalls();
        windows.forEach(window -> window.revokeIf(binding -> equals(binding.region), stalls));
        stalls.run(Objects.requireNonNull(registered).region::close);
        if (arena != null) {
            Segments.free(arena);
        }
        // An allocation's pages are never used again, so a late access harms nothing.
        if (origin != Origin.ALLOCATED) {
            stalls.throwIfAny();
        }
    }

    @Override
    protected String details() {
        MemoryView now = view;
        return now == null
                ? "unlinked"
                : now.length + " bytes, " + origin.name().toLowerCase(Locale.ROOT) + ", remote access "
                        + now.options.access();
    }
}

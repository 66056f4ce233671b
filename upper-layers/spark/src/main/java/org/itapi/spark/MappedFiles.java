package org.itapi.spark;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.itapi.Access;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The map output files that peers may read, bounded in number and in bytes. A file stays mapped while it is pinned,
 * because a Read of a closed region would break its connection.
 *
 * <p>When the cache is full, only a file that has been idle for a while makes way. Reducers go through all files in turn,
 * so replacing the oldest each time would map a file for every block. Thread-safe.
 */
final class MappedFiles {
    /** In calls of {@link #tick}. */
    static final int REPLACEABLE_AFTER = 5;

    static final int DROPPED_AFTER = 60;

    /** Tells a file from a later one of the same name. */
    private record Version(@Nullable Object fileKey, long size) {}

    final class Mapping {
        private final int shuffle;
        private final Version version;
        private final LocalMemoryRegion region;
        private int pins = 1;
        private long lastUsed = now;
        private boolean dropped;

        private Mapping(int shuffle, Version version, LocalMemoryRegion region) {
            this.shuffle = shuffle;
            this.version = version;
            this.region = region;
        }

        /** Reads a range in from the disk, so that the thread which serves all peers does not wait for that. */
        RemoteBuffer load(long offset, long length) {
            RemoteBuffer place = region.remoteBuffer().slice(offset, length);
            MemorySegment pages = region.segment().asSlice(offset, length);
            if (pages.isMapped()) {
                pages.load();
            }
            return place;
        }

        void unpin() {
            synchronized (MappedFiles.this) {
                pins--;
                unmapIfUnused(this);
            }
        }
    }

    private final ProtectionZone zone;
    private final long mostFiles;
    private final long mostBytes;
    private final Executor background;

    /** The one that was used longest ago comes first. */
    private final Map<Path, Mapping> cached = new LinkedHashMap<>(16, 0.75f, true);

    // These include what is being mapped, and what is dropped but not yet unmapped.
    private long files;
    private long bytes;

    private long now;

    MappedFiles(ProtectionZone zone, long mostFiles, long mostBytes, Executor background) {
        this.zone = zone;
        this.mostFiles = mostFiles;
        this.mostBytes = mostBytes;
        this.background = background;
    }

    /** Pins a file, and maps it if need be. Returns null if it is empty or the cache is full. */
    @Nullable
    Mapping pin(int shuffle, Path file) throws IOException {
        var attributes = Files.readAttributes(file, BasicFileAttributes.class);
        var version = new Version(attributes.fileKey(), attributes.size());
        Mapping known = pinCached(file, version);
        if (known != null || version.size == 0 || version.size > mostBytes || !makeRoom(version.size)) {
            return known;
        }
        LocalMemoryRegion region;
        try {
            region = zone.map(file, 0, version.size, FileChannel.MapMode.READ_ONLY, Access.REMOTE_READ);
        } catch (RuntimeException e) {
            account(-1, -version.size);
            throw e;
        }
        return add(file, shuffle, version, region);
    }

    synchronized void removeShuffle(int shuffle) {
        dropIf(mapping -> mapping.shuffle == shuffle);
    }

    /** Call it once a second. */
    synchronized void tick() {
        now++;
        dropIf(mapping -> isIdle(mapping, DROPPED_AFTER));
    }

    synchronized long files() {
        return files;
    }

    synchronized long bytes() {
        return bytes;
    }

    private synchronized @Nullable Mapping pinCached(Path file, Version version) {
        Mapping mapping = cached.get(file);
        if (mapping == null || !mapping.version.equals(version)) {
            return null;
        }
        mapping.pins++;
        mapping.lastUsed = now;
        return mapping;
    }

    private synchronized Mapping add(Path file, int shuffle, Version version, LocalMemoryRegion region) {
        var mapping = new Mapping(shuffle, version, region);
        // There is one if the file was replaced, or another thread has mapped it meanwhile.
        Mapping earlier = cached.put(file, mapping);
        if (earlier != null) {
            drop(earlier);
        }
        return mapping;
    }

    private boolean makeRoom(long size) {
        while (true) {
            Mapping oldest;
            synchronized (this) {
                if (files < mostFiles && bytes <= mostBytes - size) {
                    account(1, size);
                    return true;
                }
                oldest = takeReplaceable();
            }
            if (oldest == null) {
                return false;
            }
            unmap(oldest);
        }
    }

    private @Nullable Mapping takeReplaceable() {
        for (var mappings = cached.values().iterator(); mappings.hasNext(); ) {
            Mapping mapping = mappings.next();
            if (now - mapping.lastUsed < REPLACEABLE_AFTER) {
                break;
            }
            if (mapping.pins == 0) {
                mappings.remove();
                return mapping;
            }
        }
        return null;
    }

    private boolean isIdle(Mapping mapping, int ticks) {
        return mapping.pins == 0 && now - mapping.lastUsed >= ticks;
    }

    private void dropIf(Predicate<Mapping> condition) {
        for (var mappings = cached.values().iterator(); mappings.hasNext(); ) {
            Mapping mapping = mappings.next();
            if (condition.test(mapping)) {
                mappings.remove();
                drop(mapping);
            }
        }
    }

    private void drop(Mapping mapping) {
        mapping.dropped = true;
        unmapIfUnused(mapping);
    }

    private void unmapIfUnused(Mapping mapping) {
        if (mapping.dropped && mapping.pins == 0) {
            background.execute(() -> unmap(mapping));
        }
    }

    private void unmap(Mapping mapping) {
        mapping.region.close();
        account(-1, -mapping.version.size);
    }

    private synchronized void account(int moreFiles, long moreBytes) {
        files += moreFiles;
        bytes += moreBytes;
    }
}

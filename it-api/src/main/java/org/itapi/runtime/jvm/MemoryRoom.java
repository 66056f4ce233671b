package org.itapi.runtime.jvm;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.itapi.ItException;
import org.itapi.Status;

/**
 * Refuses an allocation that the host or a cgroup has no room for: Linux would rather kill a process than refuse. Where
 * the files that tell are missing, the system decides. Any thread may call it.
 */
public final class MemoryRoom {
    public static final MemoryRoom OF_PROCESS = new MemoryRoom(Path.of("/"));

    /** Left for the JVM to go on with. */
    private static final long SPARE = 8 << 20;

    /** At most this much is allocated between two looks at the files. */
    private static final long MOST_UNCHECKED = 16 << 20;

    /** Page tables take 8 bytes for 4 KiB, and shared memory's index as much again. */
    private static final long BYTES_PER_OVERHEAD = 256;

    private static final long NO_LIMIT = 1L << 60;

    /** The room under one limit, and what to say when it is too little. */
    private record Room(long bytes, String holder, String remedy) {}

    private final Path root;
    private final AtomicLong unchecked = new AtomicLong(1 << 20);
    private final ReentrantLock largeTurn = new ReentrantLock();

    MemoryRoom(Path root) {
        this.root = root;
    }

    /** Runs an allocation that touches so many bytes, or throws {@link Status#NO_RESOURCES}. */
    public <T> T take(long size, Supplier<T> allocation) {
        if (size <= MOST_UNCHECKED) {
            if (unchecked.addAndGet(-size) < 0) {
                require(size);
            }
            return allocation.get();
        }
        // Two large ones must not both count on the same room.
        largeTurn.lock();
        try {
            require(size);
            return allocation.get();
        } finally {
            largeTurn.unlock();
        }
    }

    private void require(long size) {
        Optional<Room> least = rooms().stream().min(Comparator.comparingLong(Room::bytes));
        long usable = Math.max(0, least.map(Room::bytes).orElse(NO_LIMIT) - SPARE);
        usable -= usable / BYTES_PER_OVERHEAD;
        unchecked.set(Math.clamp((usable - size) / 2, 0, MOST_UNCHECKED));
        if (size > usable && least.isPresent()) {
            throw new ItException(
                    Status.NO_RESOURCES,
                    "Cannot allocate %d bytes: %s has room for %d. Ask for less, or %s."
                            .formatted(size, least.get().holder, usable, least.get().remedy));
        }
    }

    private List<Room> rooms() {
        var rooms = new ArrayList<Room>();
        List<String> host = KernelFiles.lines(root.resolve("proc/meminfo"));
        long swap = KernelFiles.field(host, "SwapFree:").orElse(0);
        KernelFiles.field(host, "MemAvailable:")
                .ifPresent(bytes -> rooms.add(new Room(bytes + swap, "the host's memory", "map a file")));
        List<String> mounts = KernelFiles.lines(root.resolve("proc/self/mountinfo"));
        for (String membership : KernelFiles.lines(root.resolve("proc/self/cgroup"))) {
            // The hierarchy's number, its controllers (none in version 2), and the group's path.
            String[] parts = membership.split(":", 3);
            if (parts.length == 3 && (parts[1].isEmpty() || namesMemory(parts[1]))) {
                for (Path group : groups(mounts, parts[1].isEmpty(), parts[2])) {
                    (parts[1].isEmpty() ? version2(group, swap) : version1(group, swap)).ifPresent(rooms::add);
                }
            }
        }
        return rooms;
    }

    /** Returns the folders of a group and of those of its ancestors that are mounted. */
    private List<Path> groups(List<String> mounts, boolean version2, String path) {
        var groups = new ArrayList<Path>();
        for (String mount : mounts) {
            if (!mount.contains(version2 ? " - cgroup2 " : " - cgroup ")) {
                continue;
            }
            List<String> words = KernelFiles.words(mount);
            String top = unescape(words.get(3));
            if ((version2 || namesMemory(words.getLast())) && (top.equals("/") || (path + "/").startsWith(top + "/"))) {
                Path folder = root.resolve(unescape(words.get(4)).substring(1));
                groups.add(folder);
                for (String name : path.substring(top.length()).split("/", -1)) {
                    if (!name.isEmpty()) {
                        folder = folder.resolve(name);
                        groups.add(folder);
                    }
                }
            }
        }
        return groups;
    }

    private static Optional<Room> version2(Path group, long hostSwap) {
        OptionalLong limit = KernelFiles.number(group.resolve("memory.max"));
        if (limit.isEmpty()) {
            return Optional.empty();
        }
        List<String> stat = KernelFiles.lines(group.resolve("memory.stat"));
        long cache = sum(stat, "active_file", "inactive_file", "slab_reclaimable");
        long swap = limit(group, "memory.swap.max") - used(group, "memory.swap.current");
        long free = limit.getAsLong() - used(group, "memory.current");
        return room(group, limit.getAsLong(), free + cache + Math.clamp(swap, 0, hostSwap));
    }

    private static Optional<Room> version1(Path group, long hostSwap) {
        List<String> stat = KernelFiles.lines(group.resolve("memory.stat"));
        // This one also knows the ancestors that a container cannot see.
        long inherited = KernelFiles.field(stat, "hierarchical_memory_limit").orElse(NO_LIMIT);
        long limit = Math.min(limit(group, "memory.limit_in_bytes"), inherited);
        if (limit == NO_LIMIT) {
            return Optional.empty();
        }
        long withSwap = limit(group, "memory.memsw.limit_in_bytes") - used(group, "memory.memsw.usage_in_bytes");
        long free = Math.min(limit - used(group, "memory.usage_in_bytes") + hostSwap, withSwap);
        return room(group, limit, free + sum(stat, "total_active_file", "total_inactive_file"));
    }

    private static Optional<Room> room(Path group, long limit, long bytes) {
        return Optional.of(new Room(
                bytes,
                "the cgroup %s, whose memory limit is %d,".formatted(group, limit),
                "raise the container's limit"));
    }

    private static long limit(Path group, String file) {
        return Math.min(NO_LIMIT, KernelFiles.number(group.resolve(file)).orElse(NO_LIMIT));
    }

    private static long used(Path group, String file) {
        return KernelFiles.number(group.resolve(file)).orElse(0);
    }

    private static long sum(List<String> stat, String... names) {
        long sum = 0;
        for (String name : names) {
            sum += KernelFiles.field(stat, name).orElse(0);
        }
        return sum;
    }

    private static boolean namesMemory(String list) {
        return ("," + list + ",").contains(",memory,");
    }

    /** The kernel writes a space or a backslash in a mount's path in octal. */
    private static String unescape(String path) {
        return path.indexOf('\\') < 0
                ? path
                : Pattern.compile("\\\\([0-7]{3})")
                        .matcher(path)
                        .replaceAll(code ->
                                Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))));
    }
}

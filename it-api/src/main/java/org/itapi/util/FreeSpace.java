package org.itapi.util;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Cuts blocks from chunks by best fit, and joins free neighbours again. It touches no memory. Not thread-safe. */
final class FreeSpace<C> {
    /** A range of one chunk. The blocks of a chunk, free or taken, form a list in the order of their offsets. */
    static final class Block<C> {
        final C chunk;
        final long offset;
        private final long chunkNumber;
        private long size;
        private boolean free;
        private @Nullable Block<C> before;
        private @Nullable Block<C> after;

        private Block(C chunk, long chunkNumber, long offset, long size) {
            this.chunk = chunk;
            this.chunkNumber = chunkNumber;
            this.offset = offset;
            this.size = size;
        }

        long size() {
            return size;
        }

        private Gap gap() {
            return new Gap(size, chunkNumber, offset);
        }
    }

    private record Gap(long size, long chunkNumber, long offset) {}

    /** Among equal gaps the oldest chunk's comes first, so that the newest chunks drain. */
    private static final Comparator<Gap> BEST_FIT = Comparator.comparingLong(Gap::size)
            .thenComparingLong(Gap::chunkNumber)
            .thenComparingLong(Gap::offset);

    private final TreeMap<Gap, Block<C>> gaps = new TreeMap<>(BEST_FIT);

    /** The chunks with nothing taken, and whether each has been so since the last {@link #removeIdle}. */
    private final Map<Block<C>, Boolean> empty = new LinkedHashMap<>();

    private long chunks;

    /** Adds a chunk, and takes its first {@code size} bytes. */
    Block<C> addAndTake(C chunk, long chunkSize, long size) {
        return cut(new Block<>(chunk, chunks++, 0, chunkSize), size);
    }

    /** Takes the start of the smallest gap that is large enough, or returns null. */
    @Nullable
    Block<C> take(long size) {
        var best = gaps.ceilingEntry(new Gap(size, 0, 0));
        if (best == null) {
            return null;
        }
        unlist(best.getValue());
        return cut(best.getValue(), size);
    }

    void give(Block<C> block) {
        Block<C> after = block.after;
        if (after != null && after.free) {
            unlist(after);
            join(block, after);
        }
        Block<C> before = block.before;
        if (before != null && before.free) {
            unlist(before);
            join(before, block);
            list(before);
        } else {
            list(block);
        }
    }

    boolean hasEmptyChunk() {
        return !empty.isEmpty();
    }

    /** Removes every chunk with nothing taken. */
    List<C> removeEmpty() {
        return remove(List.copyOf(empty.keySet()));
    }

    /** Removes the chunks from which nothing has been taken since the last such call. */
    List<C> removeIdle() {
        List<C> removed = remove(empty.entrySet().stream()
                .filter(Map.Entry::getValue)
                .map(Map.Entry::getKey)
                .toList());
        empty.replaceAll((_, _) -> true);
        return removed;
    }

    private List<C> remove(List<Block<C>> wholeChunks) {
        wholeChunks.forEach(this::unlist);
        return wholeChunks.stream().map(block -> block.chunk).toList();
    }

    private Block<C> cut(Block<C> block, long size) {
        if (block.size > size) {
            var rest = new Block<>(block.chunk, block.chunkNumber, block.offset + size, block.size - size);
            link(rest, block.after);
            link(block, rest);
            block.size = size;
            list(rest);
        }
        return block;
    }

    private void join(Block<C> first, Block<C> second) {
        first.size += second.size;
        link(first, second.after);
    }

    private void link(Block<C> first, @Nullable Block<C> second) {
        first.after = second;
        if (second != null) {
            second.before = first;
        }
    }

    private void list(Block<C> block) {
        block.free = true;
        gaps.put(block.gap(), block);
        if (block.before == null && block.after == null) {
            empty.put(block, false);
        }
    }

    private void unlist(Block<C> block) {
        block.free = false;
        gaps.remove(block.gap());
        empty.remove(block);
    }
}

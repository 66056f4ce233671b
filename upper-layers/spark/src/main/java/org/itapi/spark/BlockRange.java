package org.itapi.spark;

import org.jspecify.annotations.Nullable;

/** The output of one map task for the reducers from {@code start} up to, but not including, {@code end}. */
record BlockRange(int shuffle, long map, int start, int end) {
    /** Reads Spark's name of a shuffle block or of a batch of them. Returns null for any other name. */
    static @Nullable BlockRange parse(String name) {
        String[] parts = name.split("_", -1);
        if (!parts[0].equals("shuffle") || parts.length < 4 || parts.length > 5) {
            return null;
        }
        try {
            int start = Integer.parseInt(parts[3]);
            int end = parts.length == 5 ? Integer.parseInt(parts[4]) : start + 1;
            var range = new BlockRange(Integer.parseInt(parts[1]), Long.parseLong(parts[2]), start, end);
            return range.isValid() ? range : null;
        } catch (NumberFormatException e) {
            return null;
        }
    }

    boolean isValid() {
        return shuffle >= 0 && map >= 0 && start >= 0 && end > start;
    }
}

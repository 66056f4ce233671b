package org.itapi.shm;

import java.util.Arrays;
import java.util.concurrent.Executor;
import org.itapi.ItException;
import org.itapi.runtime.jvm.GuardedLogger;
import org.itapi.shm.SharedFile.Mapping;
import org.itapi.shm.SharedFile.Mode;
import org.jspecify.annotations.Nullable;

/** What this side has mapped of a trusted peer's: its key table, and some allocations. The endpoint's lock guards it. */
final class Imports {
    private static final int MOST_MAPPINGS = 4096;

    /** Mapping more pages than this at once would hold the lock for too long. */
    private static final long MOST_POPULATED_NOW = 4 << 20;

    private static final long MOST_POPULATED = 64 << 20;

    /** One allocation. It is mapped for as long as it can be found. */
    record Import(long allocation, Mapping mapping, long address, long size) {}

    private final Executor housekeeping;
    private @Nullable Mapping table;
    private long tableAddress;
    private @Nullable Import[] imports = new Import[0];
    private @Nullable Import latest;
    private int mappings;

    /** @param housekeeping runs slow system calls, in order, away from the lock */
    Imports(Executor housekeeping) {
        this.housekeeping = housekeeping;
    }

    boolean isEmpty() {
        return mappings == 0;
    }

    /** Returns the address of the key table, or 0. */
    long table() {
        return tableAddress;
    }

    /** Maps the key table, and tells whether that worked. */
    boolean adoptTable(int file) {
        if (table != null || SharedFile.sealedSize(file) != KeyPage.SIZE) {
            return false;
        }
        table = tryMap(file, KeyPage.SIZE, Mode.READ_ONLY);
        tableAddress = table == null ? 0 : table.memory().address();
        return table != null;
    }

    /** Maps an allocation, and tells whether that worked. */
    boolean adopt(long allocation, int file) {
        int index = KeyPage.index(allocation);
        release(index);
        long size = SharedFile.sealedSize(file);
        if (table == null || size <= 0 || mappings == MOST_MAPPINGS) {
            return false;
        }
        Mapping mapping = tryMap(file, size, size <= MOST_POPULATED_NOW ? Mode.POPULATED : Mode.WRITABLE);
        if (mapping == null) {
            return false;
        }
        imports = index < imports.length ? imports : Arrays.copyOf(imports, index * 2 + 1);
        imports[index] = new Import(allocation, mapping, mapping.memory().address(), size);
        mappings++;
        if (size > MOST_POPULATED_NOW && size <= MOST_POPULATED) {
            housekeeping.execute(() -> SharedFile.populate(mapping.memory()));
        }
        return true;
    }

    @Nullable
    Import find(long allocation) {
        Import found = latest;
        if (found == null || found.allocation != allocation) {
            int index = KeyPage.index(allocation);
            found = index < imports.length ? imports[index] : null;
            found = found != null && found.allocation == allocation ? found : null;
            latest = found;
        }
        return found;
    }

    void drop(long allocation) {
        if (find(allocation) != null) {
            release(KeyPage.index(allocation));
        }
    }

    void close() {
        for (int index = 0; index < imports.length; index++) {
            release(index);
        }
        tableAddress = 0;
        if (table != null) {
            housekeeping.execute(table::close);
            table = null;
        }
    }

    private void release(int index) {
        Import old = index < imports.length ? imports[index] : null;
        if (old != null) {
            imports[index] = null;
            latest = null;
            mappings--;
            housekeeping.execute(old.mapping::close);
        }
    }

    private static @Nullable Mapping tryMap(int file, long size, Mode mode) {
        try {
            return Mapping.of(file, size, mode);
        } catch (ItException e) {
            new GuardedLogger("org.itapi.shm")
                    .log(System.Logger.Level.DEBUG, "Using the ring in place of a mapping", e);
            return null;
        }
    }
}

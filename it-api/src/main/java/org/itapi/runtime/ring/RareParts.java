package org.itapi.runtime.ring;

import java.util.ArrayList;
import java.util.List;
import org.itapi.DatagramAddress;
import org.itapi.Handle;
import org.itapi.spi.Destination;
import org.jspecify.annotations.Nullable;

/** The parts of a {@link WorkRecord} that few operations have. The record's marks say which are valid. */
final class RareParts {
    static final class Slice {
        MemoryView view;
        long offset;
        long length;

        Slice(MemoryView view) {
            this.view = view;
        }
    }

    long operand;
    long expected;
    long remoteLength;
    long vendorCode;

    @Nullable
    PostedLink link;

    @Nullable
    Handle route;

    @Nullable
    Destination destination;

    @Nullable
    DatagramAddress source;

    private final List<Slice> slices = new ArrayList<>(0);
    private int sliceCount;

    void clearSlices() {
        sliceCount = 0;
    }

    void addSlice(MemoryView view, long offset, long length) {
        if (sliceCount == slices.size()) {
            slices.add(new Slice(view));
        }
        Slice slice = slices.get(sliceCount++);
        slice.view = view;
        slice.offset = offset;
        slice.length = length;
    }

    int sliceCount() {
        return sliceCount;
    }

    Slice slice(int index) {
        return slices.get(index);
    }
}

package org.itapi.conformance.wire.tester;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import org.itapi.Access;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.ProtectionZone;
import org.itapi.conformance.wire.codec.Octets;

/** A registered buffer between two unregistered guards, with a model of what all three should hold. */
public final class Memory {
    static final byte BLANK = (byte) 0xEE;
    private static final int GUARD = 64;

    private final MemorySegment whole;
    private final LocalMemoryRegion region;
    private final int size;
    private final byte[] model;

    Memory(ProtectionZone zone, int size, Access... access) {
        this.size = size;
        model = new byte[GUARD + size + GUARD];
        Arrays.fill(model, BLANK);
        whole = Arena.ofAuto().allocate(model.length, GUARD).fill(BLANK);
        // Devices refuse an empty region.
        region = zone.register(whole.asSlice(GUARD, Math.max(1, size)), access);
    }

    public LocalMemoryRegion region() {
        return region;
    }

    public int size() {
        return size;
    }

    public LocalBuffer buffer() {
        return size == 0 ? LocalBuffer.EMPTY : region.buffer();
    }

    public int stag() {
        return region.remoteBuffer().key();
    }

    public long to(long offset) {
        return region.remoteBuffer().address() + offset;
    }

    /** Stores octets as the application would. */
    public Memory put(int offset, byte[] data) {
        System.arraycopy(data, 0, model, GUARD + offset, data.length);
        MemorySegment.copy(data, 0, whole, ValueLayout.JAVA_BYTE, GUARD + offset, data.length);
        return this;
    }

    /** Returns what a range should hold. */
    public byte[] expected(int offset, int length) {
        return Octets.part(model, GUARD + offset, length);
    }

    /** Tells whether some octets have arrived. */
    public boolean holds(int offset, byte[] data) {
        return Arrays.equals(data, Octets.part(actual(), GUARD + offset, data.length));
    }

    /** Expects octets to have been placed, and all else to be as it was. */
    public void expectPlaced(int offset, byte[] data) {
        System.arraycopy(data, 0, model, GUARD + offset, data.length);
        expectUnchanged();
    }

    public void expectUnchanged() {
        Expect.octets("the buffer's contents", expected(0, size), Octets.part(actual(), GUARD, size));
        expectNothingOutside();
    }

    public void expectNothingOutside() {
        byte[] actual = actual();
        Expect.octets("the octets before the buffer", Octets.part(model, 0, GUARD), Octets.part(actual, 0, GUARD));
        Expect.octets(
                "the octets after the buffer", Octets.from(model, GUARD + size), Octets.from(actual, GUARD + size));
    }

    private byte[] actual() {
        VarHandle.acquireFence();
        return whole.toArray(ValueLayout.JAVA_BYTE);
    }
}

package org.itapi.verbs;

import java.util.ArrayList;
import java.util.List;

/**
 * Lays out a C struct by the rules of a 64-bit Linux ABI. Each call appends a member and returns its offset, so that no
 * offset is counted by hand and a test can compare every one with the C compiler's.
 */
final class CStruct {
    /** A member, under the name that C knows it by. */
    record Member(String name, long offset, long size) {}

    private final String name;
    private final List<Member> members = new ArrayList<>();
    private long position;
    private long end;
    private long alignment = 1;
    private boolean complete;

    CStruct(String name) {
        this.name = name;
    }

    long u8(String member) {
        return add(member, 1, 1);
    }

    long u16(String member) {
        return add(member, 2, 2);
    }

    long u32(String member) {
        return add(member, 4, 4);
    }

    /** Appends a 64-bit integer or a pointer. */
    long u64(String member) {
        return add(member, 8, 8);
    }

    long struct(String member, CStruct type) {
        return add(member, type.size(), type.alignment);
    }

    long add(String member, long size, long align) {
        long offset = reserve(size, align);
        members.add(new Member(member, offset, size));
        return offset;
    }

    /** Passes over members of one size that we do not use, named with a space between. */
    CStruct skip(int size, String names) {
        for (String member : names.split(" ", -1)) {
            add(member, size, size);
        }
        return this;
    }

    /** Goes back to the start of a union, for its next alternative. */
    CStruct union(long start) {
        position = start;
        return this;
    }

    /** Goes on after a union's longest alternative. */
    CStruct endUnion() {
        position = end;
        return this;
    }

    /** Returns {@code sizeof}, and so declares that every member is listed. */
    long size() {
        complete = true;
        return roundUp(end, alignment);
    }

    /** Whether the whole struct is described. Of one that only the library allocates, the first members are enough. */
    boolean isComplete() {
        return complete;
    }

    String name() {
        return name;
    }

    List<Member> members() {
        return List.copyOf(members);
    }

    private long reserve(long size, long align) {
        long offset = roundUp(position, align);
        position = offset + size;
        end = Math.max(end, position);
        alignment = Math.max(alignment, align);
        return offset;
    }

    private static long roundUp(long value, long align) {
        return (value + align - 1) / align * align;
    }
}

package org.itapi;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The rights and addressing of a region or window. Immutable.
 *
 * <p>Manual: {@code it_lmr_create(3)}.
 */
public final class MemoryOptions {
    private static final class Values extends Fields<Values> {
        Set<Access> access = Set.of();
        boolean zeroBased;
        boolean readOnly;

        @Nullable
        Boolean hugePages;

        HashAlgorithm hash = HashAlgorithm.CRC32C;
    }

    private static final MemoryOptions LOCAL = new MemoryOptions(new Values());

    private final Values values;

    private MemoryOptions(Values values) {
        this.values = values;
    }

    /** Returns options with no remote rights, absolute addresses, and local read and write. */
    public static MemoryOptions defaults() {
        return LOCAL;
    }

    /** Returns the defaults with these remote rights. */
    public static MemoryOptions of(Access... access) {
        return LOCAL.withAccess(access);
    }

    /** Replaces the remote rights. */
    public MemoryOptions withAccess(Access... access) {
        return new MemoryOptions(values.with(v -> v.access = Arguments.setOf(Access.class, List.of(access))));
    }

    /** Returns the remote rights. */
    public Set<Access> access() {
        return values.access;
    }

    /**
     * Sets whether remote addresses start at 0 rather than at the memory's own address. Needs {@link
     * Capability#ZERO_BASED_REGIONS} or {@link Capability#ZERO_BASED_WINDOWS}.
     */
    public MemoryOptions withZeroBased(boolean zeroBased) {
        return new MemoryOptions(values.with(v -> v.zeroBased = zeroBased));
    }

    /** Tells whether remote addresses start at 0. */
    public boolean zeroBased() {
        return values.zeroBased;
    }

    /** Sets whether no operation may write the region. Implied for a read-only segment. */
    public MemoryOptions withReadOnly(boolean readOnly) {
        return new MemoryOptions(values.with(v -> v.readOnly = readOnly));
    }

    /** Tells whether no operation may write the region. */
    public boolean readOnly() {
        return values.readOnly;
    }

    /**
     * Sets whether {@link ProtectionZone#allocate} takes whole huge pages, or else throws. It needs Linux and native
     * access. {@code map} and {@code register} refuse it, and a link or {@code modify} moves no memory.
     */
    public MemoryOptions withHugePages(boolean hugePages) {
        return new MemoryOptions(values.with(v -> v.hugePages = hugePages));
    }

    /** Tells whether memory is allocated on huge pages. */
    public boolean hugePages() {
        return Boolean.TRUE.equals(values.hugePages);
    }

    /** The runtime asks this by name. */
    boolean choseHugePages() {
        return values.hugePages != null;
    }

    /** Sets the hash for {@link Access#REMOTE_VERIFY}. The default is CRC32C. */
    public MemoryOptions withHash(HashAlgorithm hash) {
        return new MemoryOptions(values.with(v -> v.hash = Objects.requireNonNull(hash)));
    }

    /** Returns the hash for {@link Access#REMOTE_VERIFY}. */
    public HashAlgorithm hash() {
        return values.hash;
    }

    @Override
    public String toString() {
        return values.describe(this);
    }
}

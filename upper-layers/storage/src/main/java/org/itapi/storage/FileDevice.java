package org.itapi.storage;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A file, or a device of the host, as a {@link BlockDevice}. It is locked while open, so two programs cannot serve it
 * unless both only read. Any thread may use it; as with a {@link FileChannel}, interrupting one that does closes it.
 *
 * <p>Manual: {@code it_disk(3)}.
 */
public final class FileDevice implements BlockDevice, Closeable {
    private final Path file;
    private final FileChannel channel;
    private final boolean readOnly;
    private final boolean regular;
    private final long size;
    final @Nullable PageCache cache;

    private final Object forcing = new Object();
    private final AtomicLong forcesBegun = new AtomicLong();
    private @Nullable IOException forceFailure;

    FileDevice(Path file, FileChannel channel, boolean readOnly) throws IOException {
        this.file = file;
        this.channel = channel;
        this.readOnly = readOnly;
        regular = Files.isRegularFile(file);
        size = channel.size();
        cache = PageCache.of(file, channel, size);
    }

    /** Opens a file whose size is a positive multiple of {@link #BLOCK_SIZE}. */
    public static FileDevice open(Path file) throws IOException {
        return open(file, false);
    }

    /** Opens a file that initiators may only read. */
    public static FileDevice openReadOnly(Path file) throws IOException {
        return open(file, true);
    }

    /** Makes a sparse file of zeros, which must not exist yet, and opens it. */
    public static FileDevice create(Path file, long size) throws IOException {
        requireWholeBlocks(file, size);
        FileChannel channel = FileChannel.open(file, CREATE_NEW, WRITE);
        try (channel) {
            channel.write(ByteBuffer.allocate(1), size - 1);
            channel.force(true);
            // Else a power cut could take the name, and with it all that was flushed.
            try (var folder = FileChannel.open(
                    Objects.requireNonNull(file.toAbsolutePath().getParent()))) {
                folder.force(true);
            }
        } catch (IOException e) {
            Files.deleteIfExists(file);
            throw new IOException("Cannot give %s %d bytes: %s.".formatted(file, size, e.getMessage()), e);
        }
        return open(file);
    }

    private static FileDevice open(Path file, boolean readOnly) throws IOException {
        if (Files.readAttributes(file, BasicFileAttributes.class).isDirectory()) {
            throw new IOException(file + " is a folder. Name a file or a block device.");
        }
        FileChannel channel = readOnly ? FileChannel.open(file, READ) : FileChannel.open(file, READ, WRITE);
        try {
            requireWholeBlocks(file, channel.size());
            if (!tryLock(channel, readOnly)) {
                throw new IOException(file + " is locked, so it may be served already. Stop the program that has it.");
            }
            return new FileDevice(file, channel, readOnly);
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    private static boolean tryLock(FileChannel channel, boolean shared) throws IOException {
        try {
            return channel.tryLock(0, Long.MAX_VALUE, shared) != null;
        } catch (OverlappingFileLockException _) {
            return false;
        }
    }

    private static void requireWholeBlocks(Path file, long size) throws IOException {
        if (size <= 0 || size % BLOCK_SIZE != 0) {
            throw new IOException("%s cannot be a disk of %d bytes. Give it a size that is a positive multiple of %d."
                    .formatted(file, size, BLOCK_SIZE));
        }
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public boolean isReadOnly() {
        return readOnly;
    }

    @Override
    public void read(long offset, MemorySegment sink) throws IOException {
        Objects.checkFromIndexSize(offset, sink.byteSize(), size);
        for (ByteBuffer bytes = sink.asByteBuffer(); bytes.hasRemaining(); ) {
            if (channel.read(bytes, offset + bytes.position()) < 0) {
                throw shrunk();
            }
        }
    }

    @Override
    public void write(long offset, MemorySegment source) throws IOException {
        requireRange(offset, source.byteSize());
        for (ByteBuffer bytes = source.asByteBuffer(); bytes.hasRemaining(); ) {
            channel.write(bytes, offset + bytes.position());
        }
    }

    /**
     * Forces the file to storage. Once that has failed, every later flush fails too: Linux reports lost pages only once,
     * and a second try would seem to succeed.
     */
    @Override
    public void flush() throws IOException {
        long before = forcesBegun.get();
        synchronized (forcing) {
            // A force that began after this call covers it.
            if (forceFailure == null && forcesBegun.get() == before) {
                forcesBegun.incrementAndGet();
                try {
                    channel.force(false);
                } catch (IOException e) {
                    forceFailure = e;
                }
            }
            if (forceFailure != null) {
                throw new IOException(
                        "%s could not be forced to storage (%s), so writes may be lost. Repair the storage, and open the file again."
                                .formatted(file, forceFailure),
                        forceFailure);
            }
        }
    }

    /** Frees the whole pages of a range. That needs Linux and {@code --enable-native-access}; without, it does nothing. */
    @Override
    public void discard(long offset, long length) throws IOException {
        requireRange(offset, length);
        if (regular) {
            Holes.punch(channel, offset, length);
        }
    }

    /** Flushes and closes the file. Close its targets first. */
    @Override
    public void close() throws IOException {
        try (channel;
                cache) {
            if (channel.isOpen() && !readOnly) {
                flush();
            }
        }
    }

    private void requireRange(long offset, long length) throws IOException {
        Objects.checkFromIndexSize(offset, length, size);
        // Growing it again would turn the lost blocks into zeros that read without an error.
        if (channel.size() < size) {
            throw shrunk();
        }
    }

    private IOException shrunk() {
        return new IOException("%s has become shorter than its %d bytes. Restore it.".formatted(file, size));
    }

    @Override
    public String toString() {
        return file.toString();
    }
}

package org.itapi.testing;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** A fuzzer's input, read as decisions. Past its end every byte is 0, which always picks the harmless choice. */
public final class Choices {
    private static final long[] EDGES = {
        0,
        1,
        -1,
        7,
        8,
        64,
        4095,
        4096,
        4097,
        65535,
        Integer.MAX_VALUE,
        Integer.MIN_VALUE,
        1L << 32,
        Long.MAX_VALUE,
        Long.MIN_VALUE,
        -8
    };

    private final byte[] input;
    private int at;

    public Choices(byte[] input) {
        this.input = input;
    }

    /** Returns the same random inputs every time: the short run of the test suite, and where the fuzzer starts. */
    public static Stream<byte[]> seeded(int count) {
        var random = new SplittableRandom(Long.getLong("chaos.seed", 1));
        return Stream.generate(() -> {
                    byte[] bytes = new byte[random.nextInt(400)];
                    random.nextBytes(bytes);
                    return bytes;
                })
                .limit(count);
    }

    public boolean hasMore() {
        return at < input.length;
    }

    /** Returns a byte that is never {@link Victim#SECRET}, so that a secret in the victim's output is a leak. */
    public int next() {
        byte value = hasMore() ? input[at++] : 0;
        return value == Victim.SECRET ? 0 : Byte.toUnsignedInt(value);
    }

    public int below(int bound) {
        return (bound <= 256 ? next() : next() << 8 | next()) % bound;
    }

    public boolean oneIn(int odds) {
        return below(odds) == odds - 1;
    }

    public long number() {
        return ByteBuffer.wrap(bytes(8)).getLong();
    }

    public byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        for (int i = 0; i < count; i++) {
            bytes[i] = (byte) next();
        }
        return bytes;
    }

    /** Returns the right value of a field, or now and then one near it, at an edge, or anywhere. */
    public long mostly(long right) {
        return switch (below(48)) {
            case 45 -> right + EDGES[below(EDGES.length)];
            case 46 -> EDGES[below(EDGES.length)];
            case 47 -> number();
            default -> right;
        };
    }

    /** Returns a copy of a message with a byte changed, its end cut off, or bytes added. */
    public byte[] damage(byte[] message) {
        byte[] copy = oneIn(3) ? Arrays.copyOf(message, below(message.length + 300)) : message.clone();
        for (int changes = below(4); changes > 0 && copy.length > 0; changes--) {
            copy[below(copy.length)] = (byte) next();
        }
        return copy;
    }
}

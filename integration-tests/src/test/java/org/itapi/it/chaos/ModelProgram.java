package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.itapi.Access;
import org.itapi.Completion;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Endpoint;
import org.itapi.Handle;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.Status;
import org.itapi.it.chaos.ModelSide.HeldKey;
import org.itapi.it.chaos.ModelSide.Outcome;

/**
 * A random program for two connected endpoints. Each step posts to the real endpoint, and at once does the same to the
 * model's byte arrays. Both sides post a whole round before either looks at a completion. The program has a fence wherever
 * the API promises no order without one, so the real memory has only one right content at the end of a round.
 */
final class ModelProgram {
    private static final List<Access> RIGHTS = List.of(Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);

    private record Range(int offset, int length) {
        boolean overlaps(Range other) {
            return offset < other.offset + other.length && other.offset < offset + length;
        }
    }

    private final SplittableRandom random;
    private final Half first;
    private final Half second;

    ModelProgram(ModelSide a, ModelSide b, SplittableRandom random) {
        this.random = random;
        first = new Half(a, b);
        second = new Half(b, a);
    }

    void run() {
        for (int rounds = 2 + random.nextInt(8); rounds > 0; rounds--) {
            first.retireKeys();
            second.retireKeys();
            for (int steps = random.nextInt(60); steps > 0; steps--) {
                (random.nextBoolean() ? first : second).step();
            }
            first.endRound();
            second.endRound();
            first.own.settle();
            second.own.settle();
            first.nextRound();
            second.nextRound();
        }
        Half ender = random.nextBoolean() ? first : second;
        switch (random.nextInt(4)) {
            case 0 -> ender.leave(false);
            case 1 -> ender.leave(true);
            default -> ender.offend();
        }
        first.own.compare();
        second.own.compare();
    }

    private int size(int most) {
        int scale = random.nextInt(10);
        return random.nextInt(Math.min(most, scale < 6 ? 80 : scale < 9 ? 5000 : 100_000) + 1);
    }

    private <T> T any(List<T> list) {
        return list.get(random.nextInt(list.size()));
    }

    /** What one side posts. */
    private final class Half {
        final ModelSide own;
        private final ModelSide peer;
        private final Endpoint endpoint;
        /** Keys that the peer may use from the next round, and keys that it no longer uses. */
        private final List<HeldKey> fresh = new ArrayList<>();

        private final List<HeldKey> retired = new ArrayList<>();
        /** The peer's ranges that Reads and atomics since the last fence may not have reached yet. */
        private final List<Range> reading = new ArrayList<>();

        private Range lastSink;

        Half(ModelSide own, ModelSide peer) {
            this.own = own;
            this.peer = peer;
            endpoint = own.endpoint;
        }

        void retireKeys() {
            own.live.removeIf(key -> random.nextInt(5) == 0 && retired.add(key));
        }

        void step() {
            if (!own.hasSinkRoom() || !peer.hasSinkRoom()) {
                return;
            }
            switch (random.nextInt(12)) {
                case 0, 1 -> grant();
                case 2 -> revoke();
                case 3, 4 -> send();
                case 5, 6, 7 -> withKey(Access.REMOTE_WRITE, this::write);
                case 8, 9 -> withKey(Access.REMOTE_READ, this::read);
                default -> withKey(Access.REMOTE_ATOMIC, this::atomic);
            }
        }

        /** Ends with a Send, whose arrival shows that the Writes before it are in place. */
        void endRound() {
            peer.endpoint.postReceive(LocalBuffer.EMPTY, expectReceive(0, 0, 0));
            endpoint.postSend(LocalBuffer.EMPTY, expect(Operation.SEND, 0, PostFlags.NONE));
        }

        void nextRound() {
            own.compare();
            own.live.addAll(fresh);
            fresh.clear();
            reading.clear();
            lastSink = null;
        }

        private void grant() {
            int offset = 8 * random.nextInt(ModelSide.TARGET / 16);
            int length = 8 + random.nextInt(random.nextBoolean() ? 200 : ModelSide.TARGET - offset - 8);
            Access[] rights = RIGHTS.stream().filter(_ -> random.nextInt(4) > 0).toArray(Access[]::new);
            int kind = random.nextInt(4);
            MemoryOptions options = MemoryOptions.of(rights).withZeroBased(kind != 0 && random.nextInt(4) == 0);
            LocalBuffer slice = own.slice(offset, length);
            Handle handle;
            RemoteBuffer remote;
            if (kind < 2) {
                RemoteMemoryRegion window = own.zone.createRemoteRegion(
                        kind == 0 ? RemoteMemoryRegion.Scope.WIDE : RemoteMemoryRegion.Scope.NARROW);
                PostFlags flags = flags(false);
                remote = endpoint.postLink(window, slice, options, expect(Operation.LINK, 0, flags), flags);
                handle = window;
            } else if (kind == 2) {
                LocalMemoryRegion region = own.zone.createUnlinkedRegion();
                own.linkable.add(region);
                PostFlags flags = flags(false);
                remote = endpoint.postLink(region, slice.segment(), options, expect(Operation.LINK, 0, flags), flags);
                handle = region;
            } else {
                // Beyond 4 GiB, the key starts where the file does, so that offsets in it need more than 32 bits.
                long before = own.base == 0 ? 0 : own.base + offset;
                LocalMemoryRegion region = own.zone.register(
                        own.memory.segment().asSlice(own.base + offset - before, before + length), options);
                remote = region.remoteBuffer().slice(before, length);
                handle = region;
            }
            fresh.add(new HeldKey(handle, remote, offset, options.access(), kind == 3 && own.base != 0));
        }

        private void revoke() {
            if (retired.isEmpty()) {
                return;
            }
            HeldKey key = retired.removeLast();
            own.dead.add(key);
            if (random.nextInt(3) == 0) {
                key.handle().close();
                return;
            }
            PostFlags flags = flags(false).with(random.nextBoolean() ? PostFlags.UNLINK_FENCE : PostFlags.NONE);
            if (key.handle() instanceof RemoteMemoryRegion window) {
                endpoint.postUnlink(window, expect(Operation.UNLINK, 0, flags), flags);
            } else if (key.handle() instanceof LocalMemoryRegion region && own.linkable.contains(region)) {
                endpoint.postUnlink(region, expect(Operation.UNLINK, 0, flags), flags);
            } else {
                ((LocalMemoryRegion) key.handle()).modify(Access.REMOTE_READ);
            }
        }

        private void send() {
            Range source = source(ModelSide.TARGET);
            HeldKey unlink = peer.live.stream()
                    .filter(key -> key.handle() instanceof RemoteMemoryRegion window
                            && window.scope() == RemoteMemoryRegion.Scope.NARROW
                            && random.nextInt(8) == 0)
                    .findFirst()
                    .orElse(null);
            int room = source.length + random.nextInt(8);
            int sink = peer.sink(room);
            System.arraycopy(own.model, source.offset, peer.model, sink, source.length);
            peer.endpoint.postReceive(
                    buffer(peer, sink, room),
                    expectReceive(
                            source.length,
                            0,
                            unlink == null ? 0 : unlink.remote().key()));

            PostFlags flags = flags(unlink != null || source.equals(lastSink));
            long cookie = expect(Operation.SEND, source.length, flags);
            if (unlink == null) {
                endpoint.postSend(buffer(own, source.offset, source.length), cookie, flags);
            } else {
                peer.live.remove(unlink);
                peer.dead.add(unlink);
                endpoint.postSendAndUnlink(buffer(own, source.offset, source.length), unlink.remote(), cookie, flags);
            }
        }

        private void write(HeldKey key) {
            Range source = source(key.length());
            int at = random.nextInt(key.length() - source.length + 1);
            System.arraycopy(own.model, source.offset, peer.model, key.offset() + at, source.length);
            PostFlags flags = flags(source.equals(lastSink) || isBeingRead(key.offset() + at, source.length));
            LocalBuffer local = buffer(own, source.offset, source.length);
            RemoteBuffer remote = key.remote().slice(at, source.length);
            long cookie = expect(Operation.WRITE, source.length, flags);
            if (random.nextInt(4) == 0) {
                int immediate = random.nextInt();
                peer.endpoint.postReceive(LocalBuffer.EMPTY, expectReceive(source.length, immediate, 0));
                endpoint.postWriteWithImmediate(local, remote, immediate, cookie, flags);
            } else {
                endpoint.postWrite(local, remote, cookie, flags);
            }
        }

        private void read(HeldKey key) {
            int length = size(key.length());
            int at = random.nextInt(key.length() - length + 1);
            lastSink = new Range(own.sink(length), length);
            System.arraycopy(peer.model, key.offset() + at, own.model, lastSink.offset, length);
            PostFlags flags = flags(false);
            reading.add(new Range(key.offset() + at, length));
            endpoint.postRead(
                    buffer(own, lastSink.offset, length),
                    key.remote().slice(at, length),
                    expect(Operation.READ, length, flags),
                    flags);
        }

        private void atomic(HeldKey key) {
            int at = 8 * random.nextInt(Math.min(4, key.length() / 8));
            int sink = own.sink(8);
            ByteBuffer target = ByteBuffer.wrap(peer.model).order(ByteOrder.nativeOrder());
            long old = target.getLong(key.offset() + at);
            ByteBuffer.wrap(own.model).order(ByteOrder.nativeOrder()).putLong(sink, old);
            long operand = random.nextLong();
            PostFlags flags = flags(isBeingRead(key.offset() + at, 8));
            reading.add(new Range(key.offset() + at, 8));
            LocalBuffer result = own.slice(sink, 8);
            RemoteBuffer remote = key.remote().slice(at, 8);
            if (random.nextBoolean()) {
                target.putLong(key.offset() + at, old + operand);
                endpoint.postFetchAdd(result, remote, operand, expect(Operation.FETCH_ADD, 8, flags), flags);
            } else {
                long expected = old + random.nextInt(2);
                target.putLong(key.offset() + at, old == expected ? operand : old);
                endpoint.postCompareSwap(
                        result, remote, expected, operand, expect(Operation.COMPARE_SWAP, 8, flags), flags);
            }
        }

        /** Ends in order: a disconnect delivers all that is posted, and a close all that has completed. */
        void leave(boolean close) {
            for (int steps = random.nextInt(20); steps > 0; steps--) {
                step();
            }
            endRound();
            if (close) {
                own.settle();
            }
            for (ModelSide side : List.of(own, peer)) {
                long cookie = side.cookies++;
                side.endpoint.postReceive(side.slice(0, 8), cookie);
                side.receives.add(new Outcome(Operation.RECEIVE, cookie, Status.FLUSHED, 0, 0, 0));
            }
            if (close) {
                endpoint.close();
            } else {
                endpoint.disconnect();
            }
            for (ModelSide side : List.of(own, peer)) {
                side.expect(Kind.DISCONNECTED);
                side.settle();
            }
        }

        /** Oversteps a key. Neither that operation nor a valid Write behind it may change a byte. */
        void offend() {
            boolean read = random.nextBoolean();
            Access right = read ? Access.REMOTE_READ : Access.REMOTE_WRITE;
            Status cause = Status.INVALID_KEY;
            RemoteBuffer target = RemoteBuffer.of(0, 8, 8);
            if (!peer.dead.isEmpty() && random.nextBoolean()) {
                target = any(peer.dead).remote().slice(0, 8);
            } else if (!peer.live.isEmpty()) {
                HeldKey key = any(peer.live);
                RemoteBuffer all = key.remote();
                boolean granted = key.rights().contains(right);
                cause = granted ? Status.BOUNDS_VIOLATION : Status.ACCESS_VIOLATION;
                long shift = all.address() == 0 || key.loose() || random.nextBoolean() ? all.length() - 7 : -1;
                target = RemoteBuffer.of(all.key(), all.address() + (granted ? shift : 0), 8);
            }
            LocalBuffer local = own.slice(ModelSide.TARGET, 8);
            if (read) {
                endpoint.postRead(local, target, 0);
            } else {
                endpoint.postWrite(local, target, 0);
            }
            RemoteBuffer valid = keysWith(Access.REMOTE_WRITE).stream()
                    .findFirst()
                    .map(HeldKey::remote)
                    .orElse(target);
            endpoint.postWrite(local, valid, 1);

            assertEquals(cause, peer.expect(Kind.BROKEN).status());
            assertEquals(cause, own.expect(Kind.BROKEN).status());
            Completion offence = own.completions.take(Duration.ZERO);
            assertEquals(0, offence.cookie());
            assertFalse(read && offence.isSuccess(), "a refused Read succeeded");
            assertEquals(1, own.completions.take(Duration.ZERO).cookie());
        }

        private List<HeldKey> keysWith(Access right) {
            return peer.live.stream()
                    .filter(key -> key.rights().contains(right))
                    .toList();
        }

        private void withKey(Access right, Consumer<HeldKey> operation) {
            List<HeldKey> keys = keysWith(right);
            if (!keys.isEmpty()) {
                operation.accept(any(keys));
            }
        }

        /** Picks constant bytes, or what the last Read fetches, which only a fence makes safe to send on. */
        private Range source(int most) {
            if (lastSink != null && lastSink.length <= most && random.nextInt(4) == 0) {
                return lastSink;
            }
            int length = size(most);
            return new Range(ModelSide.TARGET + random.nextInt(ModelSide.TARGET - length + 1), length);
        }

        private boolean isBeingRead(int offset, int length) {
            return reading.stream().anyMatch(new Range(offset, length)::overlaps);
        }

        private PostFlags flags(boolean needsFence) {
            PostFlags flags = any(List.of(PostFlags.NONE, PostFlags.NONE, PostFlags.UNSIGNALLED, PostFlags.MORE));
            if (needsFence || random.nextInt(10) == 0) {
                reading.clear();
                return flags.with(PostFlags.READ_FENCE);
            }
            return flags;
        }

        private LocalBuffer buffer(ModelSide side, int offset, int length) {
            int cut = random.nextInt(length + 1);
            return random.nextInt(3) > 0
                    ? side.slice(offset, length)
                    : LocalBuffer.gather(side.slice(offset, cut), side.slice(offset + cut, length - cut));
        }

        private long expect(Operation operation, int length, PostFlags flags) {
            if (!flags.has(PostFlags.UNSIGNALLED)) {
                own.sends.add(new Outcome(operation, own.cookies, Status.SUCCESS, length, 0, 0));
            }
            return own.cookies++;
        }

        private long expectReceive(int length, int immediate, int unlinkedKey) {
            peer.receives.add(
                    new Outcome(Operation.RECEIVE, peer.cookies, Status.SUCCESS, length, immediate, unlinkedKey));
            return peer.cookies++;
        }
    }
}

package org.itapi.verbs;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Finds a queue pair by its number without locking or boxing. A number that the device has used again names the newer. */
final class PairTable {
    private record Node(Queues pair, @Nullable Node next) {}

    private volatile AtomicReferenceArray<@Nullable Node> buckets = new AtomicReferenceArray<>(64);
    private int size;

    @Nullable
    Queues find(int number) {
        AtomicReferenceArray<@Nullable Node> table = buckets;
        for (Node node = table.get(number & (table.length() - 1)); node != null; node = node.next()) {
            if (node.pair().qp.number == number) {
                return node.pair();
            }
        }
        return null;
    }

    synchronized void add(Queues pair) {
        if (++size > buckets.length()) {
            var larger = new AtomicReferenceArray<@Nullable Node>(buckets.length() * 2);
            all().reversed().forEach(old -> prepend(larger, old));
            buckets = larger;
        }
        prepend(buckets, pair);
    }

    synchronized void remove(Queues pair) {
        int index = pair.qp.number & (buckets.length() - 1);
        buckets.set(index, without(buckets.get(index), pair));
        size--;
    }

    synchronized List<Queues> all() {
        var all = new ArrayList<Queues>();
        for (int index = 0; index < buckets.length(); index++) {
            for (Node node = buckets.get(index); node != null; node = node.next()) {
                all.add(node.pair());
            }
        }
        return all;
    }

    private static void prepend(AtomicReferenceArray<@Nullable Node> table, Queues pair) {
        int index = pair.qp.number & (table.length() - 1);
        table.set(index, new Node(pair, table.get(index)));
    }

    private static @Nullable Node without(@Nullable Node node, Queues pair) {
        if (node == null) {
            return null;
        }
        return node.pair().equals(pair) ? node.next() : new Node(node.pair(), without(node.next(), pair));
    }
}

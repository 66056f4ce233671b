package org.itapi.conformance.wire.tester;

import java.util.ArrayDeque;
import java.util.function.Supplier;
import org.itapi.conformance.wire.codec.Octets;

/** The last things that happened on a case's sockets, for its failure report. */
final class Transcript {
    private static final int KEPT = 8;

    private record Entry(String label, Supplier<String> text) {}

    private final ArrayDeque<Entry> entries = new ArrayDeque<>();

    void add(String label, byte[] octets) {
        add(new Entry(label, () -> Octets.show(octets)));
    }

    void note(String label, String text) {
        add(new Entry(label, () -> text));
    }

    private void add(Entry entry) {
        if (entries.size() == KEPT) {
            entries.removeFirst();
        }
        entries.addLast(entry);
    }

    @Override
    public String toString() {
        var text = new StringBuilder(entries.isEmpty() ? "" : "\n  last on the wire:");
        entries.forEach(entry -> text.append(
                "\n    %-9s %s".formatted(entry.label(), entry.text().get())));
        return text.toString();
    }
}

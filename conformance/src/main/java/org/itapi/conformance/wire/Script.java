package org.itapi.conformance.wire;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Fault;
import org.itapi.conformance.wire.tester.Role;

/** The cases of one row. They are made from the row's own list of parties, so that none can be left out unseen. */
final class Script {
    /** A case with a parameter. */
    @FunctionalInterface
    interface Variant<T> {
        void run(Bench bench, T value) throws Exception;
    }

    /** One case, and the party of the row that it stands for. */
    record Step(String party, String name, Bench.Case body) {
        Role role() {
            return party.equals("initiator") ? Role.INITIATOR : Role.RESPONDER;
        }
    }

    private static final List<String> ROLES = List.of("initiator", "responder");

    private final Catalogue.Row row;
    private final List<Step> steps = new ArrayList<>();
    private List<String> parties;

    Script(Catalogue.Row row) {
        this.row = row;
        this.parties = row.parties();
    }

    Catalogue.Row row() {
        return row;
    }

    List<Step> steps() {
        return steps;
    }

    /** Has the following cases stand for one party only. */
    Script as(String party) {
        if (!row.parties().contains(party)) {
            throw new IllegalArgumentException(row.rule().id() + " does not apply to " + party);
        }
        parties = List.of(party);
        return this;
    }

    Script as(Kind kind) {
        return as(kind.toString());
    }

    /** Adds a case for the row's only party, or one for each of its roles. */
    Script test(Bench.Case body) {
        return test("", body);
    }

    Script test(String variant, Bench.Case body) {
        if (parties.size() > 1 && !parties.equals(ROLES)) {
            throw new IllegalStateException(row.rule().id() + " needs a case for each of " + parties);
        }
        parties.forEach(party -> add(party, variant, body));
        return this;
    }

    /** Adds cases for each value. */
    <T> Script each(List<T> values, Variant<T> body) {
        values.forEach(value -> test(value.toString(), bench -> body.run(bench, value)));
        return this;
    }

    /** Adds a case for each message kind that the row applies to. */
    Script kinds(Variant<Kind> body) {
        return kinds("", body);
    }

    Script kinds(String variant, Variant<Kind> body) {
        for (String party : parties) {
            Kind kind = Kind.named(party);
            add(party, variant, bench -> body.run(bench, kind));
        }
        return this;
    }

    /** Adds a case for each fault in each class of error that the row applies to. */
    Script errors(Map<String, List<Fault>> classes, Variant<Fault> body) {
        for (String party : parties) {
            for (Fault fault : Objects.requireNonNull(classes.get(party), party)) {
                add(party, fault.toString(), bench -> body.run(bench, fault));
            }
        }
        return this;
    }

    private void add(String party, String variant, Bench.Case body) {
        steps.add(new Step(party, variant.isEmpty() ? party : party + ", " + variant, body));
    }
}

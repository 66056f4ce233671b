package org.itapi.conformance.wire;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.itapi.conformance.harness.RuleSet;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.tester.AdapterPool;
import org.itapi.conformance.wire.tester.Bench;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.TestFactory;

/** A class of wire rules. Each takes its ID, strength, source and text from its row in the catalogue. */
abstract class WireRules extends RuleSet {
    static final int LONG = Bench.LONG;
    static final List<Kind> SENDS = List.of(Kind.SEND, Kind.SEND_SE, Kind.SEND_INV, Kind.SEND_SE_INV);
    static final List<Kind> TAGGED = List.of(Kind.WRITE, Kind.READ_RESPONSE);

    /** The kinds of message with data that every adapter has. */
    static final List<Kind> DATA = List.of(Kind.SEND, Kind.WRITE, Kind.READ_RESPONSE);

    private final List<Script> scripts = new ArrayList<>();

    @AutoClose
    private final AdapterPool adapters = new AdapterPool();

    /** Calls {@link #row} for each of the class's rules. */
    abstract void define();

    final Script row(String id) {
        var script = new Script(Catalogue.row(id));
        scripts.add(script);
        return script;
    }

    final List<Script> scripts() {
        scripts.clear();
        define();
        return List.copyOf(scripts);
    }

    @TestFactory
    final Stream<DynamicNode> rules() {
        return scripts().stream()
                .map(script -> rule(
                        script.row().rule(),
                        script.steps().stream()
                                .map(step -> test(
                                        step.name(), fixture -> Bench.run(fixture, adapters, step.role(), step.body())))
                                .toList()));
    }
}

package org.itapi.conformance.wire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.platform.commons.support.ModifierSupport;
import org.junit.platform.commons.support.ReflectionSupport;

/** The catalogue and the rules agree. */
class CatalogueTest {
    private final List<Script> scripts = ReflectionSupport.streamAllClassesInPackage(
                    WireRules.class.getPackageName(),
                    type -> WireRules.class.isAssignableFrom(type) && !ModifierSupport.isAbstract(type),
                    name -> true)
            .flatMap(type -> ((WireRules) ReflectionSupport.newInstance(type)).scripts().stream())
            .toList();

    @Test
    void theBaseCatalogueIsWhole() {
        Map<String, Long> rows = Catalogue.read(Catalogue.BASE).stream()
                .collect(Collectors.groupingBy(Catalogue.Row::reach, Collectors.counting()));

        assertEquals(Map.of("socket", 254L, "kernel", 12L), rows);
    }

    @Test
    void everySocketRowHasExactlyOneRuleAndNoOtherRowHasAny() {
        List<String> rows = Catalogue.rows().stream()
                .filter(Catalogue.Row::isReachable)
                .map(row -> row.rule().id())
                .sorted()
                .toList();

        assertEquals(
                rows,
                scripts.stream()
                        .map(script -> script.row().rule().id())
                        .sorted()
                        .toList());
    }

    @Test
    void everyRuleHasACaseForEachKindAndRoleThatItsRowNames() {
        for (Script script : scripts) {
            Set<String> covered =
                    script.steps().stream().map(Script.Step::party).collect(Collectors.toSet());

            assertEquals(
                    Set.copyOf(script.row().parties()),
                    covered,
                    script.row().rule().id());
        }
    }

    @Test
    void everyRowOutOfReachSaysWhy() {
        Catalogue.rows().stream()
                .filter(row -> !row.isReachable())
                .forEach(row -> assertFalse(row.note().isBlank(), row.rule().id()));
    }
}

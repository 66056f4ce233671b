package org.itapi.it.wrong;

import java.util.List;

/**
 * One fault in a provider that is otherwise right.
 *
 * @param rule the rule that must catch it
 * @param evidence a pattern that the rule's reason must contain, which shows that it failed for this fault
 * @param racy whether the fault can go unseen when threads happen to run in the right order
 */
record Defect(String name, String rule, String evidence, boolean racy, List<Hook> hooks) {
    static Defect of(String name, String rule, String evidence, Hook... hooks) {
        return new Defect(name, rule, evidence, false, List.of(hooks));
    }

    Defect inARace() {
        return new Defect(name, rule, evidence, true, hooks);
    }

    /** Returns the same decorators without the fault. */
    Defect mended() {
        return new Defect(
                name, rule, evidence, racy, hooks.stream().map(Hook::disarmed).toList());
    }
}

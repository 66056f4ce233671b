package org.itapi.conformance;

/** What a rule says; see {@link Rule}. Immutable. */
public final class RuleInfo {
    private final String id;
    private final Rule.Strength strength;
    private final String source;
    private final String text;

    private RuleInfo(String id, Rule.Strength strength, String source, String text) {
        this.id = id;
        this.strength = strength;
        this.source = source;
        this.text = text;
    }

    /** Describes a rule. */
    public static RuleInfo of(String id, Rule.Strength strength, String source, String text) {
        return new RuleInfo(id, strength, source, text);
    }

    /** Describes an annotated rule. */
    public static RuleInfo of(Rule rule) {
        return of(rule.id(), rule.strength(), rule.source(), rule.text());
    }

    /** Returns the ID, such as {@code ORDER-1}. */
    public String id() {
        return id;
    }

    /** Returns the ID up to its first hyphen or dot. */
    public String group() {
        return id.split("[-.]", 2)[0];
    }

    /** Returns how binding the rule is. */
    public Rule.Strength strength() {
        return strength;
    }

    /** Returns where the rule is laid down. */
    public String source() {
        return source;
    }

    /** Returns what the rule asks. */
    public String text() {
        return text;
    }

    @Override
    public String toString() {
        return id + ": " + text;
    }
}

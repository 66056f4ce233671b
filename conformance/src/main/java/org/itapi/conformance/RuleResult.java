package org.itapi.conformance;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.opentest4j.AssertionFailedError;

/** How one rule ended. Immutable. Its texts may quote a provider or a peer, so escape them in a report. */
public final class RuleResult {
    /** The verdict. Open to new constants. */
    public enum Outcome {
        /** Every case that applies held. */
        PASSED,
        /** A case failed or hung. */
        FAILED,
        /** No case applies. */
        SKIPPED
    }

    private final RuleInfo rule;
    private final Outcome outcome;
    private final String reason;
    private final Duration duration;
    private final @Nullable Throwable cause;

    private RuleResult(RuleInfo rule, Outcome outcome, String reason, Duration duration, @Nullable Throwable cause) {
        this.rule = rule;
        this.outcome = outcome;
        this.reason = reason;
        this.duration = duration;
        this.cause = cause;
    }

    /** Makes a result. Expected and actual come from the first {@link AssertionFailedError} among the causes. */
    public static RuleResult of(
            RuleInfo rule, Outcome outcome, String reason, Duration duration, @Nullable Throwable cause) {
        return new RuleResult(rule, outcome, reason, duration, cause);
    }

    /** Returns the rule, with its source and text. */
    public RuleInfo rule() {
        return rule;
    }

    /** Returns the rule's ID. */
    public String id() {
        return rule.id();
    }

    /** Returns the verdict. */
    public Outcome outcome() {
        return outcome;
    }

    /** Returns why the rule failed or was skipped. For a pass it names the cases that were skipped, or is empty. */
    public String reason() {
        return reason;
    }

    /** Returns how long the rule took. */
    public Duration duration() {
        return duration;
    }

    /** Returns what the first failing case threw. */
    public Optional<Throwable> cause() {
        return Optional.ofNullable(cause);
    }

    /** Returns what a failed comparison expected. */
    public Optional<String> expected() {
        return comparison().map(error -> error.getExpected().getStringRepresentation());
    }

    /** Returns what a failed comparison found. */
    public Optional<String> actual() {
        return comparison().map(error -> error.getActual().getStringRepresentation());
    }

    private Optional<AssertionFailedError> comparison() {
        for (Throwable link = cause; link != null; link = link.getCause()) {
            if (link instanceof AssertionFailedError error && error.isExpectedDefined() && error.isActualDefined()) {
                return Optional.of(error);
            }
        }
        return Optional.empty();
    }

    @Override
    public String toString() {
        return outcome + " " + id() + (reason.isEmpty() ? "" : ": " + reason);
    }
}

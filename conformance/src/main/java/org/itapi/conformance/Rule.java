package org.itapi.conformance;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.itapi.Capability;

/** Names the rule that a test, a parameterised test or a test factory checks. All its cases make one result. */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Rule {
    /** How binding a rule is, as in RFC 2119. A failure is reported whatever the strength. Open to new constants. */
    enum Strength {
        /** Required. */
        MUST,
        /** Recommended. */
        SHOULD,
        /** Optional. */
        MAY
    }

    /** Returns the rule's ID, which starts with its group and has no spaces. */
    String id();

    /** Returns how binding the rule is. */
    Strength strength() default Strength.MUST;

    /** Returns where the rule is laid down. */
    String source();

    /** Returns what the rule asks. */
    String text();

    /** Returns the capabilities without which the rule is skipped. */
    Capability[] needs() default {};
}

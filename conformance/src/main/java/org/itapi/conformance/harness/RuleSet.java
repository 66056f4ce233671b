package org.itapi.conformance.harness;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import org.itapi.conformance.Rule;
import org.itapi.conformance.RuleInfo;
import org.itapi.conformance.Target;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.extension.TestInstancePostProcessor;

/**
 * A class of rules. Those in the packages {@code api} and {@code wire} are found by themselves.
 *
 * <p>Each case runs on a thread of its own with a fresh {@link Fixture}, beside other cases.
 */
@ExtendWith(RuleSet.Extension.class)
public abstract class RuleSet {
    /** One case of a rule that a test factory makes. */
    @FunctionalInterface
    public interface Case {
        void run(Fixture fixture) throws Throwable;
    }

    private @Nullable Run run;
    private @Nullable Fixture fixture;

    protected RuleSet() {}

    /** Returns the fixture of a test or a parameterised test. */
    protected final Fixture fixture() {
        return Objects.requireNonNull(fixture, "A test factory has no fixture. Use the one that its cases get.");
    }

    protected final Target target() {
        return run().target;
    }

    /** Makes a rule with one case, for a test factory that has no {@link Rule} of its own. */
    protected final DynamicNode rule(RuleInfo rule, Case body) {
        return rule(rule, List.of(test(rule.id(), body)));
    }

    /** Makes a rule whose cases, from {@link #test}, give one result. */
    protected final DynamicNode rule(RuleInfo rule, List<? extends DynamicNode> cases) {
        if (run().dynamicRules.putIfAbsent(rule.id(), rule) != null) {
            throw new IllegalStateException("Two rules have the ID " + rule.id());
        }
        return DynamicContainer.dynamicContainer(rule.id(), run().filter.test(rule.id()) ? cases : List.of());
    }

    /** Makes one case, for {@link #rule} or for a test factory that has a {@link Rule}. */
    protected final DynamicTest test(String name, Case body) {
        return DynamicTest.dynamicTest(name, () -> Watchdog.run(run(), name, body));
    }

    private Run run() {
        return Objects.requireNonNull(run);
    }

    /** Gives each case its fixture and its time limit, and skips it if a capability is missing. */
    static final class Extension implements TestInstancePostProcessor, InvocationInterceptor {
        @Override
        public void postProcessTestInstance(Object instance, ExtensionContext context) {
            ((RuleSet) instance).run = Run.of(context);
        }

        @Override
        public void interceptTestMethod(
                Invocation<Void> call, ReflectiveInvocationContext<Method> method, ExtensionContext context)
                throws Throwable {
            var rules = (RuleSet) context.getRequiredTestInstance();
            Rule rule =
                    Objects.requireNonNull(method.getExecutable().getAnnotation(Rule.class), "The test needs a @Rule.");
            Watchdog.run(rules.run(), rule.id(), fixture -> {
                fixture.require(rule.needs());
                rules.fixture = fixture;
                call.proceed();
            });
        }

        @Override
        public void interceptTestTemplateMethod(
                Invocation<Void> call, ReflectiveInvocationContext<Method> method, ExtensionContext context)
                throws Throwable {
            interceptTestMethod(call, method, context);
        }

        @Override
        public <T> T interceptTestFactoryMethod(
                Invocation<T> call, ReflectiveInvocationContext<Method> method, ExtensionContext context)
                throws Throwable {
            Rule rule = method.getExecutable().getAnnotation(Rule.class);
            if (rule != null) {
                Watchdog.run(Run.of(context), rule.id(), fixture -> fixture.require(rule.needs()));
            }
            return call.proceed();
        }
    }
}

package org.itapi.conformance.harness;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.itapi.AdapterInfo;
import org.itapi.InterfaceAdapter;
import org.itapi.conformance.Rule;
import org.itapi.conformance.RuleInfo;
import org.itapi.conformance.RuleResult;
import org.itapi.conformance.Target;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.discovery.PackageNameFilter;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.engine.support.store.Namespace;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.LauncherSession;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** One run of the rules in a package, on a JUnit launcher of its own. */
public final class Run {
    private static final String PARALLEL = "junit.jupiter.execution.parallel.";

    final Target target;
    final Predicate<String> filter;
    final UnaryOperator<InterfaceAdapter> decorator;
    final ClassLoader loader =
            Objects.requireNonNullElse(Thread.currentThread().getContextClassLoader(), Run.class.getClassLoader());
    /** The rules that test factories made, by ID, which is also their container's name. */
    final Map<String, RuleInfo> dynamicRules = new ConcurrentHashMap<>();

    private volatile @Nullable AdapterInfo info;

    public Run(Target target, Predicate<String> filter) {
        this(target, filter, UnaryOperator.identity());
    }

    /** Passes each adapter of this process through a decorator, so that the kit's own tests can plant a fault. */
    public Run(Target target, Predicate<String> filter, UnaryOperator<InterfaceAdapter> decorator) {
        this.decorator = decorator;
        this.target = target;
        this.filter = filter;
    }

    /** Runs every {@link RuleSet} in a package and below it. */
    public List<RuleResult> execute(String packageName, Consumer<? super RuleResult> progress) {
        // Nothing of the caller's own JUnit set-up may apply, since this may run inside one of its tests.
        LauncherConfig config = LauncherConfig.builder()
                .enableLauncherSessionListenerAutoRegistration(false)
                .enableLauncherDiscoveryListenerAutoRegistration(false)
                .enableTestExecutionListenerAutoRegistration(false)
                .enablePostDiscoveryFilterAutoRegistration(false)
                .build();
        var results = new ResultCollector(this, progress);
        try (LauncherSession session = LauncherFactory.openSession(config)) {
            session.getStore().put(Namespace.GLOBAL, Run.class, this);
            session.getLauncher().execute(request(packageName), results);
        }
        return results.sorted();
    }

    AdapterInfo info() {
        AdapterInfo known = info;
        if (known == null) {
            try (InterfaceAdapter adapter = InterfaceAdapter.open(target.adapter(), target.options())) {
                known = adapter.info();
            }
            info = known;
        }
        return known;
    }

    static Run of(ExtensionContext context) {
        return Objects.requireNonNull(
                context.getStore(ExtensionContext.StoreScope.LAUNCHER_SESSION, ExtensionContext.Namespace.GLOBAL)
                        .get(Run.class, Run.class),
                "Rules need a target. Run them through Kit or ProviderVerification.");
    }

    static Optional<Rule> annotation(Optional<TestSource> source) {
        return source.filter(MethodSource.class::isInstance)
                .map(method -> ((MethodSource) method).getJavaMethod().getAnnotation(Rule.class));
    }

    private LauncherDiscoveryRequest request(String packageName) {
        Module module = Run.class.getModule();
        PostDiscoveryFilter wanted = test -> FilterResult.includedIf(
                annotation(test.getSource()).map(rule -> filter.test(rule.id())).orElse(true));
        String threads = Integer.toString(target.concurrency());
        return LauncherDiscoveryRequestBuilder.request()
                .selectors(
                        module.isNamed()
                                ? DiscoverySelectors.selectModule(module.getName())
                                : DiscoverySelectors.selectPackage(packageName))
                .filters(
                        EngineFilter.includeEngines("junit-jupiter"),
                        PackageNameFilter.includePackageNames(packageName),
                        wanted)
                .enableImplicitConfigurationParameters(false)
                .configurationParameter(PARALLEL + "enabled", Boolean.toString(target.concurrency() > 1))
                .configurationParameter(PARALLEL + "mode.default", "concurrent")
                .configurationParameter(PARALLEL + "config.strategy", "fixed")
                .configurationParameter(PARALLEL + "config.fixed.parallelism", threads)
                .configurationParameter(PARALLEL + "config.fixed.max-pool-size", threads)
                .build();
    }
}

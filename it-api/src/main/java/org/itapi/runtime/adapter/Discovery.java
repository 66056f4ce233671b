package org.itapi.runtime.adapter;

import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.stream.Stream;
import org.itapi.runtime.handle.Log;
import org.itapi.runtime.jvm.RunClock;
import org.itapi.runtime.ring.WorkRing;
import org.itapi.runtime.settings.Settings;
import org.itapi.spi.Provider;

/**
 * One search for providers, through the caller's context class loader and then the SDK's own. Nothing is cached, so no
 * loader is kept alive.
 */
final class Discovery {
    /** The root package, which a merged jar may have renamed. */
    private static final String ROOT = Provider.class.getPackageName().replaceFirst("spi$", "");

    /** Also looked for by name, because a merged jar keeps only one provider's service file by default. */
    private static final List<String> OWN_PROVIDERS =
            List.of("verbs.VerbsProvider", "iwarp.IwarpProvider", "roce.RoceProvider", "shm.ShmProvider");

    /** Ends the search of a loader that keeps failing. */
    private static final int MOST_FAILURES = 16;

    private final Map<String, Provider> byClassName = new LinkedHashMap<>();
    private final Set<String> failures = new LinkedHashSet<>();

    private Discovery() {}

    static Discovery run() {
        var search = new Discovery();
        List<ClassLoader> loaders = Stream.of(
                        Thread.currentThread().getContextClassLoader(), Provider.class.getClassLoader())
                .map(loader -> Objects.requireNonNullElseGet(loader, ClassLoader::getSystemClassLoader))
                .distinct()
                .toList();
        loaders.forEach(search::addDeclared);
        loaders.forEach(search::addOwn);
        return search;
    }

    /** Returns the providers, the best first. */
    List<Provider> providers() {
        return byClassName.values().stream()
                .sorted(Comparator.comparingInt(Provider::priority).reversed())
                .toList();
    }

    /** Returns why others could not be loaded. */
    Set<String> failures() {
        return failures;
    }

    private void addDeclared(ClassLoader loader) {
        Iterator<ServiceLoader.Provider<Provider>> declared =
                ServiceLoader.load(Provider.class, loader).stream().iterator();
        // One broken jar must not hide the rest.
        for (int failed = 0; failed < MOST_FAILURES; ) {
            try {
                if (!declared.hasNext()) {
                    return;
                }
                ServiceLoader.Provider<Provider> next = declared.next();
                shareInternalsWith(next.type().getModule());
                byClassName.computeIfAbsent(next.type().getName(), _ -> next.get());
            } catch (ServiceConfigurationError | LinkageError e) {
                failed++;
                skip(e);
            }
        }
    }

    private void addOwn(ClassLoader loader) {
        for (String name : OWN_PROVIDERS) {
            if (byClassName.containsKey(ROOT + name)) {
                continue;
            }
            try {
                Class<?> type = Class.forName(ROOT + name, false, loader);
                // Otherwise it belongs to another copy of the SDK.
                if (Provider.class.isAssignableFrom(type)) {
                    shareInternalsWith(type.getModule());
                    byClassName.put(
                            ROOT + name,
                            type.asSubclass(Provider.class).getConstructor().newInstance());
                }
            } catch (ClassNotFoundException absent) {
                // Each provider is optional.
            } catch (ReflectiveOperationException | LinkageError e) {
                skip(e);
            }
        }
    }

    /** The module's qualified exports reach neither the class path nor a later layer, where the kit may be. */
    private static void shareInternalsWith(Module provider) {
        Module api = Discovery.class.getModule();
        ModuleLayer layer = provider.getLayer();
        if (!api.isNamed() || Objects.equals(layer, api.getLayer())) {
            return;
        }
        Stream<Module> users = layer == null
                ? Stream.of(provider)
                : layer.modules().stream().filter(module -> module.getName().startsWith(ROOT));
        users.forEach(user -> {
            api.addExports(RunClock.class.getPackageName(), user);
            api.addExports(WorkRing.class.getPackageName(), user);
            api.addExports(Settings.class.getPackageName(), user);
        });
    }

    private void skip(Throwable failure) {
        if (failures.add(failure + (failure.getCause() == null ? "" : ", because of " + failure.getCause()))) {
            Log.LOG.log(System.Logger.Level.WARNING, "Skipping a provider that cannot be loaded", failure);
        }
    }
}

package org.itapi.tools.conformance;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import org.itapi.spi.Provider;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Usage;
import picocli.CommandLine.Model.CommandSpec;

/** Shows the providers in some jars to this thread, through its context class loader, until it is closed. */
final class ProviderJars implements AutoCloseable {
    private static final String SERVICES = "META-INF/services/" + Provider.class.getName();

    private final CommandSpec command;
    private final ClassLoader before = Thread.currentThread().getContextClassLoader();
    private final URLClassLoader jars;

    ProviderJars(CommandSpec command, List<Path> files) throws IOException {
        this.command = command;
        var urls = new ArrayList<URL>();
        for (Path file : files) {
            Usage.require(
                    command, Files.isReadable(file), "Cannot read %s. Give --jar a jar that exists.".formatted(file));
            urls.add(file.toUri().toURL());
        }
        jars = new URLClassLoader(urls.toArray(URL[]::new), before);
        Thread.currentThread().setContextClassLoader(jars);
    }

    /** Makes sure that the adapter comes from the jars, if there are any, so that no other is tested in its place. */
    void requireAdapter(String adapter) {
        if (jars.getURLs().length == 0) {
            return;
        }
        Usage.require(
                command,
                jars.findResource(SERVICES) != null,
                "No jar declares a provider. It needs the file %s, with the name of the provider's class."
                        .formatted(SERVICES));
        List<String> names = providers(jars);
        List<String> installed = providers(before);
        installed.forEach(names::remove);
        String provider = adapter.split(":", 2)[0];
        Usage.require(
                command,
                names.contains(provider),
                "The jars have no provider for adapter '%s'. They add %s.".formatted(adapter, names));
        Usage.require(
                command,
                !installed.contains(provider),
                "A provider named '%s' is already installed. Give the jar's provider another name."
                        .formatted(provider));
    }

    private static List<String> providers(ClassLoader loader) {
        try {
            var names = new ArrayList<String>();
            ServiceLoader.load(Provider.class, loader).forEach(provider -> names.add(provider.name()));
            return names;
        } catch (ServiceConfigurationError | LinkageError e) {
            throw new CommandFailure(
                    "Cannot load a provider: %s%s. Give each library that it needs with another --jar."
                            .formatted(e, e.getCause() == null ? "" : ", because of " + e.getCause()),
                    e);
        }
    }

    @Override
    public void close() throws IOException {
        Thread.currentThread().setContextClassLoader(before);
        jars.close();
    }
}

package org.itapi.it.sockets;

import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.stream.Stream;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Runs the named test classes of the sockets module, where Maven cannot. */
final class SocketSuite {
    private SocketSuite() {}

    public static void main(String[] classes) {
        var listener = new SummaryGeneratingListener();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(Stream.of(classes)
                                        .map(name -> DiscoverySelectors.selectClass("org.itapi.sockets." + name))
                                        .toList())
                                .configurationParameter("junit.jupiter.execution.timeout.threaddump.enabled", "false")
                                .build(),
                        listener);
        var summary = listener.getSummary();
        summary.printFailuresTo(new PrintWriter(System.out, true, StandardCharsets.UTF_8), 12);
        System.out.println(System.getProperty("sockets.adapter") + ": " + summary.getTestsSucceededCount() + " passed, "
                + summary.getTotalFailureCount() + " failed");
        System.exit(0);
    }
}

package org.itapi.it.sdk;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import org.itapi.LocalBuffer;
import org.itapi.RemoteBuffer;
import org.itapi.metrics.AdapterMetrics;
import org.itapi.testing.Loop;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;

class MetricsTest {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    @Test
    void aScrapeShowsTrafficFailuresAndWhatIsHeld() throws InterruptedException {
        try (var loop = Loop.small()) {
            AdapterMetrics.of(loop.adapter).bindTo(registry);
            System.gc(); // The registry alone must keep the binder.
            loop.client.postSend(loop.memory.slice(0, 100), 1);
            while (scrape("receiver_waits_total", "") == 0) {
                Thread.sleep(1);
            }
            loop.server.postReceive(loop.memory.slice(200, 200), 2);
            loop.server.postReceive(LocalBuffer.EMPTY, 3);
            loop.serverCompletions.take(Node.WAIT).orThrow();
            assertEquals(1, scrape("operations_total", ",operation=\"receive\""));
            assertEquals(100, scrape("moved_bytes_total", ",operation=\"send\""));
            assertEquals(2, scrape("endpoints", ",state=\"connected\""));
            assertEquals(1, scrape("queue_depth", ",queue=\"receive\""));
            assertEquals(1, scrape("queue_depth", ",queue=\"event\""));
            assertEquals(4096, scrape("registered_bytes", ""));

            loop.client.postRead(
                    loop.memory.slice(0, 8),
                    RemoteBuffer.of(loop.memory.remoteBuffer().key() ^ 1, 0, 8),
                    4);
            loop.connections.take(Node.WAIT);
            loop.connections.take(Node.WAIT);
            loop.zone.close();
            assertEquals(2, scrape("connection_errors_total", ",cause=\"invalid_key\""));
            assertEquals(1, scrape("operation_errors_total", ",cause=\"flushed\""));
            assertEquals(1, scrape("operations_total", ",operation=\"receive\""), "a closed endpoint's totals stay");
            assertEquals(0, scrape("registered_bytes", ""));
        }
    }

    @Test
    void metersFollowAnAdapterThatIsOpenedAgainAndGoWithTheirBinder() {
        AdapterMetrics old;
        try (var loop = Loop.small()) {
            old = AdapterMetrics.of(loop.adapter);
            old.bindTo(registry);
        }
        try (var loop = Loop.small();
                var current = AdapterMetrics.of(loop.adapter)) {
            current.bindTo(registry);
            assertEquals(4096, scrape("registered_bytes", ""));
            old.close();
            assertEquals(2, scrape("endpoints", ",state=\"connected\""));
        }
        assertEquals("", registry.scrape());
    }

    @Test
    void twoAdaptersOfOneNameBothReportUntilTheyClose() {
        try (var first = Loop.small()) {
            AdapterMetrics.of(first.adapter).bindTo(registry);
            try (var second = Loop.small()) {
                second.zone.allocate(4096);
                AdapterMetrics.of(second.adapter).bindTo(registry);
                AdapterMetrics.of(second.adapter).bindTo(registry);
                assertEquals(
                        List.of(
                                "itapi_registered_bytes{adapter=\"iwarp\"} 4096.0",
                                "itapi_registered_bytes{adapter=\"iwarp#2\"} 8192.0"),
                        registry.scrape()
                                .lines()
                                .filter(line -> line.startsWith("itapi_registered_bytes"))
                                .sorted()
                                .toList());
            }
            assertFalse(registry.scrape().contains("#2"));
            assertEquals(4096, scrape("registered_bytes", ""));
        }
        assertEquals("", registry.scrape());
    }

    private double scrape(String name, String tags) {
        String series = "itapi_" + name + "{adapter=\"iwarp\"" + tags + "} ";
        String text = registry.scrape();
        return text.lines()
                .filter(line -> line.startsWith(series))
                .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
                .findAny()
                .orElseThrow(() -> new AssertionError("No " + series + "in\n" + text));
    }
}

package org.itapi.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.itapi.conformance.harness.Authority;

/** {@code iwarp} over TLS, against the JDK's {@code SSLSocket}. */
final class TlsRows {
    private static final int MIB = 1 << 20;

    private TlsRows() {}

    static List<Row> table(OwnProbes own, OtherProbes others) {
        Path folder = own.folder().resolve("tls");
        try {
            Files.createDirectories(folder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        var authority = new Authority();
        Stream<String> files = authority.write(authority.issue("IP:127.0.0.1"), folder).settings().entrySet().stream()
                .map(file -> "--tls-" + file.getKey() + "=" + file.getValue())
                .sorted();
        String[] tls = Stream.concat(files, Stream.of("--warmup=15")).toArray(String[]::new);
        var rows = new ArrayList<Row>();
        for (String operation : List.of("send", "write", "read")) {
            rows.add(new Row(
                            "iwarp-tls-" + operation,
                            "1 MiB " + operation + " over TLS",
                            Metric.BANDWIDTH,
                            own.fresh("iwarp", operation + "-bw", MIB, tls))
                    .against(others.tlsSocket(folder))
                    .target(0.8));
        }
        rows.add(new Row(
                        "iwarp-tls-lat",
                        "8-byte send latency over TLS",
                        Metric.P50,
                        own.fresh("iwarp", "send-lat", 8, tls))
                .against(own.fresh("iwarp", "send-lat", 8)));
        return rows;
    }
}

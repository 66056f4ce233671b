package org.itapi.tools.support;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.itapi.AdapterOptions;
import org.itapi.AsyncEvent;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.IwarpOptions;
import org.itapi.IwarpOptions.ReadyToReceive;
import org.itapi.IwarpOptions.Revision;
import org.itapi.runtime.adapter.Providers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options that choose and set up an adapter, for {@code ping} and {@code perf}. */
@SuppressWarnings("NullAway.Init")
public final class AdapterFlags {
    /** Indexed by MPA's revision number. */
    private static final List<Revision> REVISIONS = List.of(Revision.RDMAC, Revision.IETF, Revision.ENHANCED);

    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(
            names = "--adapter",
            paramLabel = "NAME",
            description = "shm, iwarp, roce or verbs:DEVICE. The default is ITAPI_ADAPTER, else the best that is up.")
    @Nullable
    String name;

    @Option(names = "--crc", negatable = true, description = "iwarp: ask for CRC. On by default, but not with TLS.")
    @Nullable
    Boolean crc;

    @Option(names = "--markers", negatable = true, description = "iwarp: ask for markers. Off by default.")
    @Nullable
    Boolean markers;

    @Option(
            names = "--revision",
            paramLabel = "N",
            description = "iwarp: the MPA revision: 0 (RDMAC), 1 (RFC 5044) or 2 (RFC 6581, the default).")
    @Nullable
    Integer revision;

    @Option(
            names = "--rtr",
            paramLabel = "KINDS",
            description = "iwarp: the ready-to-receive messages to offer or accept: none, or some of"
                    + " send,write,read. The default is all three.")
    @Nullable
    String readyToReceive;

    @Option(names = "--segment-size", paramLabel = "BYTES", description = "iwarp: make each FPDU fit this TCP segment.")
    @Nullable
    Integer segmentSize;

    @Option(
            names = "--capture",
            paramLabel = "FILE",
            description = "iwarp: write this side's traffic, payloads and keys included, to a pcap file.")
    @Nullable
    Path capture;

    @Option(
            names = "--setting",
            paramLabel = "NAME=VALUE",
            description = "A setting of the provider's own, such as inline-size=128 on verbs.")
    Map<String, String> settings = new LinkedHashMap<>();

    @Mixin
    TlsFlags tls = new TlsFlags();

    /** Returns the adapter that was named, or the one that the SDK chooses. */
    public String name() {
        if (name == null) {
            name = Usage.check(command, Providers::defaultAdapter);
        }
        return name;
    }

    public InterfaceAdapter open() {
        if (capture != null) {
            Usage.writable(command, capture);
        }
        AdapterOptions options = capture == null ? options() : options().withCapture(capture);
        InterfaceAdapter adapter = Usage.check(command, () -> InterfaceAdapter.open(name(), options));
        // A server would otherwise say nothing of a client that TLS turns away.
        if (options.tls().isPresent()) {
            adapter.createAsyncDispatcher(16).attachCallback(event -> {
                if (event.kind() == AsyncEvent.Kind.HANDSHAKE_FAILED) {
                    event.failure()
                            .ifPresent(failure -> command.commandLine()
                                    .getErr()
                                    .println(command.qualifiedName() + ": " + Text.printable(failure.toString())));
                }
            });
        }
        return adapter;
    }

    /** Returns the adapter's options, without the capture. */
    public AdapterOptions options() {
        AdapterOptions options = AdapterOptions.defaults();
        if (!iwarpArguments().isEmpty()) {
            options = options.withIwarp(iwarp());
        }
        for (Map.Entry<String, String> setting : settings.entrySet()) {
            options = options.withSetting(setting.getKey(), setting.getValue());
        }
        return tls.options(command).map(options::withTls).orElse(options);
    }

    /** Returns the arguments that set up a peer in the same way, without the capture. */
    public List<String> peerArguments() {
        var arguments = new ArrayList<>(iwarpArguments());
        settings.forEach((setting, value) -> arguments.add("--setting=" + setting + "=" + value));
        arguments.addAll(tls.arguments());
        arguments.add("--adapter=" + name());
        return arguments;
    }

    /** Returns the iWARP defaults with the changes that were asked for. */
    public IwarpOptions iwarp() {
        try {
            IwarpOptions options = IwarpOptions.defaults();
            if (revision != null) {
                Usage.between(command, "--revision", revision, 0, REVISIONS.size() - 1);
                options = options.withRevision(REVISIONS.get(revision));
            }
            options = crc == null ? options : options.withCrc(crc);
            options = markers == null ? options : options.withMarkers(markers);
            options = segmentSize == null ? options : options.withSegmentSize(segmentSize);
            return readyToReceive == null ? options : options.withReadyToReceive(kinds(readyToReceive));
        } catch (ItException e) {
            throw new ParameterException(command.commandLine(), e.failure().message(), e);
        }
    }

    private ReadyToReceive[] kinds(String list) {
        Usage.require(
                command,
                list.matches("none|(send|write|read)(,(send|write|read))*"),
                "--rtr takes none, or some of send,write,read, but not '%s'.".formatted(list));
        return Stream.of(ReadyToReceive.values())
                .filter(kind -> list.contains(Text.name(kind)))
                .toArray(ReadyToReceive[]::new);
    }

    private List<String> iwarpArguments() {
        return Stream.of(
                        crc == null ? "" : crc ? "--crc" : "--no-crc",
                        markers == null ? "" : markers ? "--markers" : "--no-markers",
                        revision == null ? "" : "--revision=" + revision,
                        readyToReceive == null ? "" : "--rtr=" + readyToReceive,
                        segmentSize == null ? "" : "--segment-size=" + segmentSize)
                .filter(argument -> !argument.isEmpty())
                .toList();
    }
}

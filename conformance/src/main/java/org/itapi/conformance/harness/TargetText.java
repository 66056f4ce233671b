package org.itapi.conformance.harness;

import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.itapi.AdapterOptions;
import org.itapi.IwarpOptions;
import org.itapi.IwarpOptions.ReadyToReceive;
import org.itapi.TlsOptions;
import org.itapi.conformance.Target;

/** A target as words for another process: the adapter's name, then {@code NAME=VALUE} pairs. */
public final class TargetText {
    private static final String SETTING = "setting.";
    private static final String TLS = "tls.";

    private TargetText() {}

    /** Leaves out the capture file, which two processes cannot share. */
    public static List<String> format(Target target) {
        var words = new ArrayList<>(List.of(
                target.adapter(),
                "address=" + target.address().getHostAddress(),
                "memory=" + target.memory(),
                "scale=" + target.timeoutScale(),
                "arrivalMs=" + target.arrivalTimeout().toMillis(),
                "stallMs=" + target.options().stallTimeout().toMillis()));
        target.options().settings().forEach((name, value) -> words.add(SETTING + name + "=" + value));
        target.options()
                .tls()
                .ifPresent(tls -> tls.settings().forEach((name, value) -> words.add(TLS + name + "=" + value)));
        target.options()
                .iwarp()
                .ifPresent(iwarp -> words.addAll(List.of(
                        "revision=" + iwarp.revision(),
                        "permissive=" + iwarp.permissive(),
                        "crc=" + iwarp.crc(),
                        "markers=" + iwarp.markers(),
                        "extensions=" + iwarp.extensions(),
                        "ready="
                                + iwarp.readyToReceive().stream()
                                        .map(Enum::name)
                                        .collect(Collectors.joining(",")),
                        "segment=" + iwarp.segmentSize(),
                        "delayMs=" + iwarp.firstMessageDelay().toMillis())));
        return words;
    }

    public static Target parse(List<String> words) {
        Target target = Target.of(words.getFirst());
        var tls = new HashMap<String, String>();
        for (String word : words.subList(1, words.size())) {
            String[] parts = word.split("=", 2);
            if (parts[0].startsWith(TLS)) {
                tls.put(parts[0].substring(TLS.length()), parts[1]);
            } else {
                target = with(target, parts[0], parts[1]);
            }
        }
        return tls.isEmpty() ? target : target.withOptions(target.options().withTls(TlsOptions.ofSettings(tls)));
    }

    private static Target with(Target target, String name, String value) {
        AdapterOptions options = target.options();
        return switch (name) {
            case "address" -> target.withAddress(InetAddress.ofLiteral(value));
            case "memory" -> target.withMemory(Target.Memory.valueOf(upper(value)));
            case "scale" -> target.withTimeoutScale(Double.parseDouble(value));
            case "arrivalMs" -> target.withArrivalTimeout(millis(value));
            case "quietMs" -> target.withQuietTime(millis(value));
            case "ruleMs" -> target.withRuleTimeout(millis(value));
            case "concurrency" -> target.withConcurrency(Integer.parseInt(value));
            case "stallMs" -> target.withOptions(options.withStallTimeout(millis(value)));
            default ->
                target.withOptions(
                        name.startsWith(SETTING)
                                ? options.withSetting(name.substring(SETTING.length()), value)
                                : options.withIwarp(
                                        with(options.iwarp().orElse(IwarpOptions.defaults()), name, value)));
        };
    }

    private static IwarpOptions with(IwarpOptions iwarp, String name, String value) {
        return switch (name) {
            case "revision" -> iwarp.withRevision(IwarpOptions.Revision.valueOf(upper(value)));
            case "permissive" -> iwarp.withPermissive(Boolean.parseBoolean(value));
            case "crc" -> iwarp.withCrc(Boolean.parseBoolean(value));
            case "markers" -> iwarp.withMarkers(Boolean.parseBoolean(value));
            case "extensions" -> iwarp.withExtensions(Boolean.parseBoolean(value));
            case "ready" ->
                iwarp.withReadyToReceive(Arrays.stream(upper(value).split(","))
                        .filter(kind -> !kind.isEmpty())
                        .map(ReadyToReceive::valueOf)
                        .toArray(ReadyToReceive[]::new));
            case "segment" -> iwarp.withSegmentSize(Integer.parseInt(value));
            case "delayMs" -> iwarp.withFirstMessageDelay(millis(value));
            default -> throw new IllegalArgumentException("A target has no setting '%s'.".formatted(name));
        };
    }

    private static Duration millis(String value) {
        return Duration.ofMillis(Long.parseLong(value));
    }

    private static String upper(String value) {
        return value.toUpperCase(Locale.ROOT);
    }
}

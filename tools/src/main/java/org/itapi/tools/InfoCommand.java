package org.itapi.tools;

import java.io.PrintWriter;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.itapi.AdapterInfo;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.PathInfo;
import org.itapi.Port;
import org.itapi.tools.support.Addresses;
import org.itapi.tools.support.CommandFailure;
import org.itapi.tools.support.Json;
import org.itapi.tools.support.Text;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code itapi info}. */
@Command(
        name = "info",
        header = "List the adapters, and what is wrong with this host's set-up.",
        description =
                "Shows each adapter's ports, limits and capabilities, and each problem with its remedy; and then the settings in force here. It fails"
                        + " if a setting is refused, if no listed adapter is available, or if none of them has a way to ADDRESS.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init")
final class InfoCommand implements Runnable {
    private static final int WIDTH = 100;
    private static final String INDENT = " ".repeat(16);

    @Spec
    CommandSpec command;

    @Parameters(
            arity = "0..1",
            paramLabel = "ADDRESS",
            description = "Also ask each adapter for its way to this address, without connecting.")
    @Nullable
    String address;

    @Option(names = "--adapter", paramLabel = "NAME", description = "Show only this adapter, or this provider's.")
    @Nullable
    String only;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    /** An adapter, and what it said about the address, if there is one. */
    private record Entry(
            AdapterInfo info,
            @Nullable PathInfo path,
            @Nullable String noPath) {}

    @Override
    public void run() {
        var settings = new SettingsList();
        List<AdapterInfo> all = InterfaceAdapter.list();
        InetAddress destination = address == null ? null : Addresses.resolve(address);
        List<Entry> entries = all.stream()
                .filter(info ->
                        only == null || info.name().equals(only) || info.name().startsWith(only + ":"))
                .map(info -> diagnose(info, destination))
                .toList();
        if (entries.isEmpty() && only != null) {
            throw new CommandFailure("There is no adapter '%s'. Use one of %s."
                    .formatted(only, all.stream().map(AdapterInfo::name).toList()));
        }
        PrintWriter out = command.commandLine().getOut();
        if (json) {
            var fields = new LinkedHashMap<String, Object>();
            fields.put("adapters", entries.stream().map(InfoCommand::fields).toList());
            fields.put("settings", settings.fields());
            fields.put("setting_problems", settings.problems());
            out.println(Json.of(fields));
        } else {
            entries.forEach(entry -> print(out, entry));
            settings.print(out);
        }
        if (settings.hasBadValues()) {
            throw new CommandFailure("No adapter opens while a setting is refused. Mend or remove it.");
        }
        if (entries.stream().noneMatch(entry -> entry.info.isAvailable())) {
            throw new CommandFailure("No listed adapter is available. Mend its problems, or add a provider's jar.");
        }
        if (destination != null && entries.stream().allMatch(entry -> entry.path == null)) {
            throw new CommandFailure("No listed adapter has a way to %s.".formatted(destination.getHostAddress()));
        }
    }

    private static Entry diagnose(AdapterInfo info, @Nullable InetAddress destination) {
        if (destination == null || !info.isAvailable()) {
            return new Entry(info, null, null);
        }
        try (var adapter = InterfaceAdapter.open(info.name())) {
            return new Entry(info, adapter.path(destination), null);
        } catch (ItException e) {
            return new Entry(info, null, e.failure().message());
        }
    }

    private static Map<String, Object> fields(Entry entry) {
        var fields = new LinkedHashMap<String, Object>();
        fields.put("name", entry.info.name());
        fields.put("transport", Text.name(entry.info.transport()));
        fields.put("available", entry.info.isAvailable());
        fields.put("problems", entry.info.problems());
        fields.put("ports", entry.info.ports().stream().map(InfoCommand::fields).toList());
        entry.info.numaNode().ifPresent(node -> fields.put("numa_node", node));
        fields.put("limits", limits(entry.info));
        fields.put("capabilities", capabilities(entry.info));
        if (entry.path != null) {
            fields.put("path", fields(entry.path));
        }
        if (entry.noPath != null) {
            fields.put("no_path", entry.noPath);
        }
        return fields;
    }

    private static Map<String, Object> fields(Port port) {
        var fields = new LinkedHashMap<String, Object>();
        fields.put("number", port.number());
        fields.put("name", port.name());
        fields.put("up", port.isUp());
        fields.put("mtu", port.mtu());
        fields.put("bits_per_second", port.bitsPerSecond());
        fields.put("lanes", port.lanes());
        fields.put(
                "addresses",
                port.addresses().stream().map(InetAddress::getHostAddress).toList());
        fields.put("gids", port.gids());
        fields.put("partition_keys", port.partitionKeys());
        return fields;
    }

    private static Map<String, Object> fields(PathInfo path) {
        var fields = new LinkedHashMap<String, Object>();
        fields.put("destination", path.destination().getHostAddress());
        fields.put("source", path.source().getHostAddress());
        fields.put("port", path.port());
        fields.put("mtu", path.mtu());
        path.serviceLevel().ifPresent(level -> fields.put("service_level", level));
        path.trafficClass().ifPresent(trafficClass -> fields.put("traffic_class", trafficClass));
        path.partitionKey().ifPresent(key -> fields.put("partition_key", key));
        path.sourceGid().ifPresent(gid -> fields.put("source_gid", gid));
        path.destinationGid().ifPresent(gid -> fields.put("destination_gid", gid));
        return fields;
    }

    private static Map<String, Object> limits(AdapterInfo info) {
        var limits = new LinkedHashMap<String, Object>();
        new TreeMap<>(info.limits()).forEach((limit, most) -> limits.put(Text.name(limit), most));
        return limits;
    }

    private static List<String> capabilities(AdapterInfo info) {
        return info.capabilities().stream().sorted().map(Text::name).toList();
    }

    private static void print(PrintWriter out, Entry entry) {
        AdapterInfo info = entry.info;
        out.println(info.name()
                + (info.isAvailable() ? " (" + Text.name(info.transport()) + "): available" : ": unavailable"));
        info.problems().forEach(problem -> row(out, "problem", problem));
        for (Port port : info.ports()) {
            var words = new ArrayList<>(List.of(port.name(), port.isUp() ? "up" : "down"));
            if (port.mtu() > 0) {
                words.add("mtu=" + port.mtu());
            }
            if (port.bitsPerSecond() > 0) {
                BigDecimal gigabits = BigDecimal.valueOf(port.bitsPerSecond(), 9);
                words.add("speed=" + gigabits.stripTrailingZeros().toPlainString() + "Gb/s");
            }
            if (port.lanes() > 0) {
                words.add("width=" + port.lanes() + "X");
            }
            port.addresses().forEach(own -> words.add(own.getHostAddress()));
            port.gids().forEach(gid -> words.add("gid=" + gid));
            port.partitionKeys().forEach(key -> words.add("pkey=0x%04x".formatted(key)));
            row(out, "port " + port.number(), String.join(" ", words));
        }
        info.numaNode().ifPresent(node -> row(out, "numa node", Integer.toString(node)));
        row(out, "limits", pairs(limits(info)));
        row(out, "capabilities", String.join(" ", capabilities(info)));
        row(out, "path", entry.path == null ? "" : pairs(fields(entry.path)));
        row(out, "no path", Objects.requireNonNullElse(entry.noPath, ""));
        out.println();
    }

    private static String pairs(Map<String, Object> fields) {
        return fields.entrySet().stream()
                .map(field -> field.getKey() + "=" + field.getValue())
                .collect(Collectors.joining(" "));
    }

    /** Prints a labelled text, wrapped at spaces, unless it is empty. */
    private static void row(PrintWriter out, String label, String text) {
        if (text.isEmpty()) {
            return;
        }
        var line = new StringBuilder("  %-14s".formatted(label));
        for (String word : Text.printable(text).split(" ", -1)) {
            if (line.length() > INDENT.length() && line.length() + word.length() > WIDTH) {
                out.println(line.toString().stripTrailing());
                line = new StringBuilder(INDENT);
            }
            line.append(word).append(' ');
        }
        out.println(line.toString().stripTrailing());
    }
}

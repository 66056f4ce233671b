package org.itapi.verbs;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the kernel says of a device in its folder under {@code /sys/class/infiniband}. Any file may be missing. */
record Sysfs(Path folder) {
    private static final Pattern RATE = Pattern.compile("(\\d{1,6}(?:\\.\\d)?) Gb/sec \\((\\d{1,2})X");

    /** A link's speed and width. */
    record Rate(long bitsPerSecond, int lanes) {
        static final Rate NONE = new Rate(0, 0);
    }

    /** Read here because {@code active_speed} has no room for the newest links. */
    Rate rate(int port) {
        Matcher rate = RATE.matcher(read("ports/" + port + "/rate"));
        return rate.lookingAt()
                ? new Rate(Math.round(Double.parseDouble(rate.group(1)) * 1e9), Integer.parseInt(rate.group(2)))
                : Rate.NONE;
    }

    /** The kernel writes -1 where the host has no nodes. */
    OptionalInt numaNode() {
        String node = read("device/numa_node");
        return node.matches("\\d{1,6}") ? OptionalInt.of(Integer.parseInt(node)) : OptionalInt.empty();
    }

    boolean isRoceV2(int port, int gidIndex) {
        return read("ports/" + port + "/gid_attrs/types/" + gidIndex).equals("RoCE v2");
    }

    private String read(String file) {
        try {
            return Files.readString(folder.resolve(file), StandardCharsets.ISO_8859_1)
                    .strip();
        } catch (IOException e) {
            return "";
        }
    }
}

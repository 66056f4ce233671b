package org.itapi.spark;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.JavaUtils;
import scala.Tuple2;

/** The plug-in's settings, checked. */
record Settings(
        Optional<String> adapter,
        int port,
        int lastPort,
        int threads,
        int mappedFiles,
        long mappedBytes,
        long sinkMemory,
        int timeoutSeconds) {
    static final String PREFIX = "spark.itapi.";
    static final String ADAPTER = PREFIX + "adapter";
    static final String PORT = PREFIX + "port";
    static final String THREADS = PREFIX + "threads";
    static final String MAPPED_FILES = PREFIX + "maxMappedFiles";
    static final String MAPPED_BYTES = PREFIX + "maxMappedBytes";
    static final String SINK_MEMORY = PREFIX + "sinkMemory";
    static final List<String> ALL = List.of(ADAPTER, PORT, THREADS, MAPPED_FILES, MAPPED_BYTES, SINK_MEMORY);

    private static final int LAST_PORT = 65_535;

    /** Half of the mappings that Linux allows a process by default. A JVM that runs out of them dies. */
    private static final int MOST_MAPPED_FILES = 32_768;

    /**
     * Reads the settings.
     *
     * @throws IllegalArgumentException if one makes no sense
     */
    static Settings of(SparkConf conf) {
        int cores = Integer.parseInt(
                conf.get("spark.executor.cores", "" + Runtime.getRuntime().availableProcessors())
                        .strip());
        long inFlight = conf.getSizeAsMb("spark.reducer.maxSizeInFlight", "48m") << 20;
        int port = count(conf, PORT, 0, 0, LAST_PORT);
        long timeout =
                conf.getTimeAsSeconds("spark.shuffle.io.connectionTimeout", conf.get("spark.network.timeout", "120s"));
        return new Settings(
                value(conf, ADAPTER).map(Settings::adapterName),
                port,
                Math.min(LAST_PORT, port + count(conf, "spark.port.maxRetries", 16, 0, Integer.MAX_VALUE - LAST_PORT)),
                count(conf, THREADS, Math.clamp(cores / 4, 1, 8), 1, 64),
                count(conf, MAPPED_FILES, 8192, 1, MOST_MAPPED_FILES),
                size(conf, MAPPED_BYTES, 8L << 30),
                // A join reads two shuffles at once.
                size(conf, SINK_MEMORY, Math.max(1 << 20, 2L * cores * inFlight)),
                timeout > 0 ? Math.clamp(timeout, 1, Integer.MAX_VALUE) : Integer.MAX_VALUE);
    }

    /** Returns the keys that look like the plug-in's but are not. */
    static List<String> unknownKeys(SparkConf conf) {
        return Arrays.stream(conf.getAll())
                .map(Tuple2::_1)
                .filter(key -> key.toLowerCase(Locale.ROOT).startsWith(PREFIX) && !ALL.contains(key))
                .sorted()
                .toList();
    }

    /** A provider's name is in lower case. A device's name, after the colon, is the kernel's. */
    private static String adapterName(String typed) {
        int colon = typed.contains(":") ? typed.indexOf(':') : typed.length();
        return typed.substring(0, colon).toLowerCase(Locale.ROOT) + typed.substring(colon);
    }

    private static Optional<String> value(SparkConf conf, String key) {
        return Optional.of(conf.get(key, "").strip()).filter(text -> !text.isEmpty());
    }

    private static int count(SparkConf conf, String key, int otherwise, int least, int most) {
        String remedy = "a whole number from %d to %d".formatted(least, most);
        return (int) number(conf, key, otherwise, Long::parseLong, least, most, remedy);
    }

    private static long size(SparkConf conf, String key, long otherwise) {
        String remedy = "a size of 1 byte or more, such as 512m or 4g";
        return number(
                conf,
                key,
                otherwise,
                text -> JavaUtils.byteStringAsBytes(text.replace(" ", "")),
                1,
                Long.MAX_VALUE,
                remedy);
    }

    private static long number(
            SparkConf conf,
            String key,
            long otherwise,
            ToLongFunction<String> parser,
            long least,
            long most,
            String remedy) {
        String text = value(conf, key).orElse(null);
        if (text == null) {
            return otherwise;
        }
        String problem = "%s is '%s'. Give %s.".formatted(key, text, remedy);
        long number;
        try {
            number = parser.applyAsLong(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(problem, e);
        }
        if (number < least || number > most) {
            throw new IllegalArgumentException(problem);
        }
        return number;
    }
}

package org.itapi.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.sort.SortShuffleManager;

/** The features of Spark with which the plug-in must stand aside. */
final class Obstacles {
    static final String SHUFFLE_MANAGER = "spark.shuffle.manager";

    private record Feature(String key, String why) {}

    private static final String UNENCRYPTED = "the plug-in does not encrypt";
    private static final List<Feature> FEATURES = List.of(
            new Feature("spark.authenticate", "Reads would bypass Spark's authentication"),
            new Feature("spark.authenticate.enableSaslEncryption", UNENCRYPTED),
            new Feature("spark.network.sasl.serverAlwaysEncrypt", UNENCRYPTED),
            new Feature("spark.network.crypto.enabled", UNENCRYPTED),
            new Feature("spark.ssl.enabled", UNENCRYPTED),
            new Feature("spark.ssl.rpc.enabled", UNENCRYPTED),
            new Feature("spark.io.encryption.enabled", UNENCRYPTED),
            new Feature("spark.shuffle.push.enabled", "the shuffle service holds the merged blocks"),
            new Feature("spark.shuffle.service.enabled", "the external service serves the blocks"));

    private static final Set<String> SORT_MANAGERS = Stream.of(
                    "sort", "tungsten-sort", SortShuffleManager.class.getName(), RdmaShuffleManager.class.getName())
            .map(name -> name.toLowerCase(Locale.ROOT))
            .collect(Collectors.toUnmodifiableSet());

    private Obstacles() {}

    /** Returns why Spark's own transport must be used, if it must. */
    static Optional<String> in(SparkConf conf) {
        var reasons = new ArrayList<String>();
        for (Feature feature : FEATURES) {
            // Spark also expands references to other settings, so all but a plain "false" counts as on.
            if (!conf.get(feature.key, "false").strip().equalsIgnoreCase("false")) {
                reasons.add("%s is on, and %s".formatted(feature.key, feature.why));
            }
        }
        String manager = conf.get(SHUFFLE_MANAGER, "sort").strip();
        if (!SORT_MANAGERS.contains(manager.toLowerCase(Locale.ROOT))) {
            reasons.add("%s is %s, and the plug-in works only with Spark's sort shuffle"
                    .formatted(SHUFFLE_MANAGER, manager));
        }
        return reasons.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", reasons));
    }
}

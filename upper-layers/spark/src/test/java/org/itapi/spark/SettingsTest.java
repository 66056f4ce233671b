package org.itapi.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    @Test
    void valuesAreTakenAsPeopleTypeThem() {
        Settings typed = Settings.of(new SparkConf(false)
                .set(Settings.ADAPTER, " VERBS:Mlx5_0\r")
                .set(Settings.SINK_MEMORY, " 2 GB ")
                .set(Settings.MAPPED_FILES, "100\r\n")
                .set(Settings.THREADS, ""));
        assertEquals(Optional.of("verbs:Mlx5_0"), typed.adapter());
        assertEquals(2L << 30, typed.sinkMemory());
        assertEquals(100, typed.mappedFiles());
        assertEquals(Settings.of(new SparkConf(false)).threads(), typed.threads());
    }

    @ParameterizedTest
    @CsvSource({
        "sinkMemory,lots",
        "sinkMemory,0",
        "sinkMemory,1.5g",
        "maxMappedBytes,99999999999t",
        "maxMappedFiles,70000",
        "port,-1",
        "threads,two"
    })
    void aBadValueIsNamedWithItsKey(String key, String value) {
        var conf = new SparkConf(false).set(Settings.PREFIX + key, value);
        String message = assertThrows(IllegalArgumentException.class, () -> Settings.of(conf))
                .getMessage();
        assertTrue(message.startsWith(Settings.PREFIX + key + " is '" + value + "'. Give "), message);
    }

    @Test
    void aMisspeltKeyIsNoticed() {
        var conf = new SparkConf(false).set("spark.itapi.Adapter", "shm").set(Settings.PORT, "1");
        assertEquals(List.of("spark.itapi.Adapter"), Settings.unknownKeys(conf));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "spark.authenticate",
                "spark.authenticate.enableSaslEncryption",
                "spark.network.crypto.enabled",
                "spark.ssl.rpc.enabled",
                "spark.io.encryption.enabled",
                "spark.shuffle.service.enabled",
                "spark.shuffle.push.enabled"
            })
    void aFeatureOfSparkIsAnObstacleHoweverItIsTurnedOn(String key) {
        for (String on : List.of("true", " TRUE\r", "${env:SECURE}")) {
            assertTrue(Obstacles.in(new SparkConf(false).set(key, on))
                    .orElseThrow()
                    .startsWith(key + " is on"));
        }
        assertEquals(Optional.empty(), Obstacles.in(new SparkConf(false).set(key, "False ")));
    }

    @Test
    void onlyTheSortShuffleIsReplaced() {
        assertEquals(Optional.empty(), Obstacles.in(new SparkConf(false).set(Obstacles.SHUFFLE_MANAGER, "SORT")));
        assertTrue(Obstacles.in(new SparkConf(false).set(Obstacles.SHUFFLE_MANAGER, "com.acme.Manager"))
                .isPresent());
    }
}

package org.itapi.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** When the plug-in must not or cannot work, jobs still do, and the driver's log says why, once. */
class StandAsideTest {
    private static final Path LOG = Path.of("target/spark.log");

    private int earlierLines;

    @BeforeEach
    void startLog() throws IOException {
        LoggerFactory.getLogger(getClass()).info("A test starts");
        earlierLines = Files.readAllLines(LOG).size();
    }

    @Test
    void aClusterWithAuthenticationAndEncryptionUsesSparksTransport() throws Exception {
        SparkConf conf = Cluster.conf("iwarp")
                .set("spark.authenticate", "true")
                .set("spark.authenticate.secret", UUID.randomUUID().toString())
                .set("spark.network.crypto.enabled", "true");
        long remote;
        try (var cluster = new Cluster(conf)) {
            cluster.takeTotals();
            assertEquals(
                    Shuffles.expected(4, 4, 1, 1000), Shuffles.checksum(Shuffles.random(cluster.spark, 4, 4, 1, 1000)));
            remote = cluster.takeTotals().remoteBytes;
            assertFalse(
                    cluster.inEachExecutor(() -> ExecutorSide.running() != null).containsValue(true));
        }
        assertTrue(remote > 0);
        assertLoggedOnce("spark.authenticate is on");
        assertLoggedOnce("itapi shuffle: 0 bytes by RDMA, " + remote + " by Spark's transport");
    }

    @Test
    void anAdapterThatDoesNotExistIsReported() throws IOException {
        try (var spark = new JavaSparkContext("local[1]", "itapi", Cluster.conf("nosuch"))) {
            assertEquals(Shuffles.expected(2, 2, 1, 10), Shuffles.checksum(Shuffles.random(spark, 2, 2, 1, 10)));
        }
        assertLoggedOnce("cannot open its adapter. ADAPTER_UNAVAILABLE");
    }

    @Test
    void localModeIsNoObstacle() throws IOException {
        try (var spark = new JavaSparkContext("local[1]", "itapi", Cluster.conf("iwarp"))) {
            assertEquals(Shuffles.expected(2, 2, 1, 10), Shuffles.checksum(Shuffles.random(spark, 2, 2, 1, 10)));
        }
        assertLoggedOnce("Serving shuffle blocks with adapter iwarp");
    }

    private void assertLoggedOnce(String text) throws IOException {
        List<String> lines = Files.readAllLines(LOG);
        List<String> own = lines.subList(earlierLines, lines.size());
        assertEquals(1, own.stream().filter(line -> line.contains(text)).count(), () -> text + " in " + own);
    }
}

package org.itapi.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.stream.Stream;
import org.apache.spark.ShuffleSuite;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.scalatest.tools.Runner;
import scala.jdk.javaapi.CollectionConverters;

/** Runs Spark's own {@code ShuffleSuite} with the plug-in, on the two software adapters in turn. */
class SparksOwnSuiteTest {
    private static volatile String adapter = "shm";

    @SuppressWarnings("serial") // It is never serialized.
    public static final class Suite extends ShuffleSuite {
        public Suite() {
            Cluster.configure(conf(), adapter);
        }
    }

    private long byRdma;

    @TestFactory
    Stream<DynamicTest> shuffleSuite() {
        var names = CollectionConverters.asJava(new Suite().testNames());
        return Stream.concat(
                names.stream().map(name -> DynamicTest.dynamicTest(name, () -> run(name))),
                Stream.of(DynamicTest.dynamicTest("bytes went by RDMA", () -> assertTrue(byRdma > 0))));
    }

    /** Some of the tests run in one process, and in others chance decides whether any block is remote. */
    private void run(String name) {
        adapter = adapter.equals("shm") ? "iwarp" : "shm";
        Observed.take();
        assertTrue(Runner.run(new String[] {"-s", Suite.class.getName(), "-t", name, "-oWDF"}), "See above");
        Observed.Totals totals = Observed.take();
        System.out.printf("  %s: %d of %d remote bytes by RDMA%n", adapter, totals.byRdma, totals.remoteBytes);
        assertEquals(0, totals.bySpark, "Bytes by Spark's transport");
        assertTrue(totals.byRdma >= totals.remoteBytes, "Every remote byte must go by RDMA");
        byRdma += totals.byRdma;
    }

    @AfterAll
    static void leaveSparksTestMode() {
        System.clearProperty("spark.testing");
    }
}

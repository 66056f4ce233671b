package org.itapi.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** TPC-H queries on a cluster with the plug-in, against Spark without it. {@code -Dtpch=all} runs all 22. */
class TpchTest {
    private static final double SCALE = 0.01;

    /** Joins of up to six tables, an outer join, a semi-join, and sorts. */
    private static final String USUAL_QUERIES = "5,13,18";

    @TempDir
    private Path tables;

    @AutoClose
    private Cluster cluster;

    @TestFactory
    Stream<DynamicTest> resultsEqualStockSparks() throws IOException {
        for (TpchTable<?> table : TpchTable.getTables()) {
            write(table);
        }
        var expected = new LinkedHashMap<String, List<Row>>();
        try (var stock = new JavaSparkContext("local[2]", "stock", new SparkConf().set("spark.ui.enabled", "false"))) {
            SparkSession session = session(stock);
            for (String query : queries()) {
                expected.put(query, session.sql(text(query)).collectAsList());
            }
        }
        cluster = new Cluster(Cluster.conf(System.getProperty("adapter", "shm")));
        SparkSession session = session(cluster.spark);
        // Every join then shuffles both of its sides.
        session.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
        return expected.entrySet().stream()
                .map(query -> DynamicTest.dynamicTest("Q" + query.getKey(), () -> {
                    cluster.takeTotals();
                    assertFalse(query.getValue().isEmpty(), "An empty result proves nothing");
                    assertEquals(
                            query.getValue(), session.sql(text(query.getKey())).collectAsList());
                    cluster.takeTotals().assertAllByRdma();
                }));
    }

    private static List<String> queries() {
        String chosen = System.getProperty("tpch", USUAL_QUERIES);
        return chosen.equals("all")
                ? IntStream.rangeClosed(1, 22).mapToObj(Integer::toString).toList()
                : List.of(chosen.split(","));
    }

    private static String text(String query) throws IOException {
        try (InputStream in = TpchTest.class.getResourceAsStream("/tpch/q" + query + ".sql")) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private <E extends TpchEntity> void write(TpchTable<E> table) throws IOException {
        var lines = new ArrayList<String>();
        table.createGenerator(SCALE, 1, 1).forEach(row -> lines.add(row.toLine()));
        Files.write(tables.resolve(table.getTableName()), lines);
    }

    private SparkSession session(JavaSparkContext spark) {
        SparkSession session = SparkSession.builder()
                .sparkContext(spark.sc())
                .config("spark.sql.shuffle.partitions", 8)
                .config("spark.sql.warehouse.dir", tables.resolve("warehouse").toString())
                // Small enough for several tasks in each stage, each of which fetches batches of blocks.
                .config("spark.sql.files.maxPartitionBytes", "1m")
                .config("spark.sql.files.openCostInBytes", "16k")
                .config("spark.sql.adaptive.coalescePartitions.minPartitionSize", "1k")
                .getOrCreate();
        for (TpchTable<?> table : TpchTable.getTables()) {
            String schema =
                    table.getColumns().stream().map(TpchTest::definition).collect(Collectors.joining(", "));
            session.read()
                    .schema(schema)
                    .option("sep", "|")
                    .csv(tables.resolve(table.getTableName()).toString())
                    .createOrReplaceTempView(table.getTableName());
        }
        return session;
    }

    /** Money is decimal, so that a sum does not depend on the order of its terms. */
    private static String definition(TpchColumn<?> column) {
        return column.getColumnName() + " "
                + switch (column.getType().getBase()) {
                    case INTEGER -> "int";
                    case IDENTIFIER -> "bigint";
                    case DATE -> "date";
                    case DOUBLE -> "decimal(15, 2)";
                    case VARCHAR -> "string";
                };
    }
}

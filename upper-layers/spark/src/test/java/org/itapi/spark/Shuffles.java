package org.itapi.spark;

import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** Shuffles whose content is known. */
final class Shuffles {
    private Shuffles() {}

    /** Returns a shuffle in which each map task sends each reducer so many records of random bytes. */
    static JavaPairRDD<Integer, byte[]> random(JavaSparkContext spark, int maps, int reducers, int records, int bytes) {
        return random(numbers(spark, maps), reducers, records, bytes);
    }

    /** Returns one partition for each map task, which holds its number. */
    static JavaRDD<Integer> numbers(JavaSparkContext spark, int maps) {
        return spark.parallelize(IntStream.range(0, maps).boxed().toList(), maps);
    }

    static JavaPairRDD<Integer, byte[]> random(JavaRDD<Integer> maps, int reducers, int records, int bytes) {
        return maps.flatMapToPair(map -> IntStream.range(0, reducers * records)
                        .mapToObj(i -> new Tuple2<>(i % reducers, record(map, i, bytes)))
                        .iterator())
                .partitionBy(new HashPartitioner(reducers));
    }

    /** Reads a shuffle, and returns the sum of its records' checksums. */
    static long checksum(JavaPairRDD<Integer, byte[]> shuffled) {
        return shuffled.map(record -> checksum(record._2())).fold(0L, Long::sum);
    }

    /** Returns what {@link #checksum} must, without Spark. */
    static long expected(int maps, int reducers, int records, int bytes) {
        return IntStream.range(0, maps)
                .mapToLong(map -> IntStream.range(0, reducers * records)
                        .mapToLong(i -> checksum(record(map, i, bytes)))
                        .sum())
                .sum();
    }

    static long checksum(byte[] record) {
        var crc = new CRC32C();
        crc.update(record);
        return crc.getValue();
    }

    private static byte[] record(int map, int index, int bytes) {
        byte[] record = new byte[bytes];
        new SplittableRandom((long) map << 32 | index).nextBytes(record);
        return record;
    }
}

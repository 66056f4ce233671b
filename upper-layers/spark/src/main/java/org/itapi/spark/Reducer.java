package org.itapi.spark;

import java.io.InputStream;
import org.apache.spark.Aggregator;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.package$;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.checksum.RowBasedChecksum;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockFetcherIterator;
import org.apache.spark.util.CompletionIterator$;
import org.apache.spark.util.SystemClock;
import org.apache.spark.util.collection.ExternalSorter;
import scala.Function2;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Iterator;
import scala.collection.Seq;
import scala.runtime.BoxedUnit;

/**
 * Joins Spark's fetcher, deserializer, aggregator and sorter for one read of a shuffle, with the effect of Spark's own
 * reader. That one cannot be given another client.
 */
final class Reducer<K, C> {
    private static final package$ SETTING = package$.MODULE$;

    private final SparkEnv env;
    private final TaskContext task;
    private final ShuffleDependency<K, Object, C> shuffle;
    private final ShuffleReadMetricsReporter metrics;

    Reducer(
            SparkEnv env,
            TaskContext task,
            ShuffleDependency<K, Object, C> shuffle,
            ShuffleReadMetricsReporter metrics) {
        this.env = env;
        this.task = task;
        this.shuffle = shuffle;
        this.metrics = metrics;
    }

    Iterator<Product2<K, C>> read(
            BlockStoreClient client,
            Iterator<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> blocks,
            boolean contiguous) {
        var fetcher = new ShuffleBlockFetcherIterator(
                task,
                client,
                env.blockManager(),
                env.mapOutputTracker(),
                blocks,
                env.serializerManager()::wrapStream,
                (long) get(SETTING.REDUCER_MAX_SIZE_IN_FLIGHT()) << 20,
                (int) get(SETTING.REDUCER_MAX_REQS_IN_FLIGHT()),
                (int) get(SETTING.REDUCER_MAX_BLOCKS_IN_FLIGHT_PER_ADDRESS()),
                (long) get(SETTING.MAX_REMOTE_BLOCK_SIZE_FETCH_TO_MEM()),
                (int) get(SETTING.SHUFFLE_MAX_ATTEMPTS_ON_NETTY_OOM()),
                (boolean) get(SETTING.SHUFFLE_DETECT_CORRUPT()),
                (boolean) get(SETTING.SHUFFLE_DETECT_CORRUPT_MEMORY()),
                (boolean) get(SETTING.SHUFFLE_CHECKSUM_ENABLED()),
                get(SETTING.SHUFFLE_CHECKSUM_ALGORITHM()),
                metrics,
                contiguous && blocksCanBeJoined(),
                new SystemClock());
        var records = new InterruptibleIterator<>(task, records(fetcher.toCompletionIterator()));
        if (shuffle.keyOrdering().isDefined()) {
            return new InterruptibleIterator<>(task, sorted(retyped(records)));
        }
        if (shuffle.aggregator().isDefined()) {
            return new InterruptibleIterator<>(task, retyped(aggregator().combineValuesByKey(retyped(records), task)));
        }
        return retyped(records);
    }

    /** Whether neighbouring blocks of a file can be read as one stream. */
    private boolean blocksCanBeJoined() {
        return shuffle.serializer().supportsRelocationOfSerializedObjects()
                && !(boolean) get(SETTING.SHUFFLE_USE_OLD_FETCH_PROTOCOL())
                && (!(boolean) get(SETTING.SHUFFLE_COMPRESS())
                        || CompressionCodec$.MODULE$.supportsConcatenationOfSerializedStreams(
                                CompressionCodec$.MODULE$.createCodec(env.conf())));
    }

    private Iterator<Tuple2<Object, Object>> records(Iterator<Tuple2<BlockId, InputStream>> streams) {
        SerializerInstance serializer = shuffle.serializer().newInstance();
        Iterator<Tuple2<Object, Object>> all = streams.flatMap(
                block -> serializer.deserializeStream(block._2()).asKeyValueIterator());
        Iterator<Tuple2<Object, Object>> counted = all.map(record -> {
            metrics.incRecordsRead(1);
            return record;
        });
        return CompletionIterator$.MODULE$.apply(counted, () -> {
            task.taskMetrics().mergeShuffleReadMetrics();
            return BoxedUnit.UNIT;
        });
    }

    /** The sorter also aggregates, so that the data is spilled once at most. */
    private Iterator<Product2<K, C>> sorted(Iterator<Product2<K, Object>> records) {
        Option<Aggregator<K, Object, C>> aggregator =
                shuffle.aggregator().isDefined() ? Option.apply(aggregator()) : Option.empty();
        return new ExternalSorter<>(
                        task,
                        aggregator,
                        Option.empty(),
                        shuffle.keyOrdering(),
                        shuffle.serializer(),
                        new RowBasedChecksum[0])
                .insertAllAndUpdateMetrics(records);
    }

    /** Returns what combines the records as they arrive, which the map side may have combined already. */
    @SuppressWarnings("unchecked") // In that case the values are of type C.
    private Aggregator<K, Object, C> aggregator() {
        Aggregator<K, Object, C> given = shuffle.aggregator().get();
        if (!shuffle.mapSideCombine()) {
            return given;
        }
        Function2<C, C, C> merge = given.mergeCombiners();
        return new Aggregator<>(value -> (C) value, (sum, value) -> merge.apply(sum, (C) value), merge);
    }

    private <T> T get(ConfigEntry<T> setting) {
        return env.conf().get(setting);
    }

    /** Scala's iterators are covariant, and a deserializer does not know the records' types. */
    @SuppressWarnings("unchecked")
    private static <T> Iterator<T> retyped(Iterator<?> records) {
        return (Iterator<T>) records;
    }
}

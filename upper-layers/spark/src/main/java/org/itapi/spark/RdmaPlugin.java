package org.itapi.spark;

import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * Makes Spark's reducers fetch map output by one-sided Reads. Name this class in {@code spark.plugins}, and optionally an
 * adapter in {@code spark.itapi.adapter}.
 */
public final class RdmaPlugin implements SparkPlugin {
    /** Spark calls this. */
    public RdmaPlugin() {}

    @Override
    public DriverPlugin driverPlugin() {
        return new DriverSide();
    }

    @Override
    public ExecutorPlugin executorPlugin() {
        return new ExecutorSide();
    }
}

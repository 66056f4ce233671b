/**
 * A plug-in with which Apache Spark's reducers fetch map output by one-sided Reads. Set {@code
 * spark.plugins=org.itapi.spark.RdmaPlugin}; programs call nothing here.
 */
@NullMarked
package org.itapi.spark;

import org.jspecify.annotations.NullMarked;

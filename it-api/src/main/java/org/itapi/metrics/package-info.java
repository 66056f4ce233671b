/** Metrics for Micrometer, which the application brings: nothing else in the SDK needs it. */
@NullMarked
package org.itapi.metrics;

import org.jspecify.annotations.NullMarked;

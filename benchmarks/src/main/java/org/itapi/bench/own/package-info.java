/** Measurements of the SDK that {@code itapi perf} does not make alone. */
@NullMarked
package org.itapi.bench.own;

import org.jspecify.annotations.NullMarked;

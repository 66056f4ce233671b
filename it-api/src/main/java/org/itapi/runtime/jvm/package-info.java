/** Guards against what the JVM and its process do unasked: pauses, late memory faults, and log handlers that throw. */
@NullMarked
package org.itapi.runtime.jvm;

import org.jspecify.annotations.NullMarked;

/** An adapter's MXBean, which is left out where the JVM has no {@code java.management}. */
@NullMarked
package org.itapi.runtime.status;

import org.jspecify.annotations.NullMarked;

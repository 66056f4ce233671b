/** Events for the flight recorder, which are left out where the JVM has no {@code jdk.jfr}. */
@NullMarked
package org.itapi.runtime.flight;

import org.jspecify.annotations.NullMarked;

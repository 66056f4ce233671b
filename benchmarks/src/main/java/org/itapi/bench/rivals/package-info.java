/** The JVM's other transports, and the bare limits, each as a program that prints its figures. */
@NullMarked
package org.itapi.bench.rivals;

import org.jspecify.annotations.NullMarked;

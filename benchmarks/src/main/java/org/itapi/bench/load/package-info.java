/** The workloads of a server: many connections, waiting threads, and neighbours that compete. */
@NullMarked
package org.itapi.bench.load;

import org.jspecify.annotations.NullMarked;

/**
 * The runtime between the API and the SPI. Each package uses only those after it: adapter, connection, work, events,
 * memory, ring, handle, jvm.
 *
 * <p>Locks are taken in this order: a pending request's monitor, a dispatcher's consumer lock, an endpoint's lock, a
 * shared queue's lock or a link's monitor, the monitor of a dispatcher's waiters. Application code runs under none of
 * them but the consumer lock.
 */
@NullMarked
package org.itapi.runtime;

import org.jspecify.annotations.NullMarked;

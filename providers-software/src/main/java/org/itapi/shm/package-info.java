/**
 * The {@code shm} adapter. An abstract Unix socket carries set-up, descriptors, the doorbell and the news of a peer's
 * death; a {@link org.itapi.shm.Channel} carries the traffic; and {@link org.itapi.shm.DirectAccess} skips even that.
 */
package org.itapi.shm;

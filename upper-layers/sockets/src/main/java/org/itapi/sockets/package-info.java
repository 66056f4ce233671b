/** Sockets and non-blocking channels over any RDMA adapter. Start with {@link org.itapi.sockets.RdmaSockets}. */
@NullMarked
package org.itapi.sockets;

import org.jspecify.annotations.NullMarked;

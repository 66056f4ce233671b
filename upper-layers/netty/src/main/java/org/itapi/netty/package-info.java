/**
 * Netty channels over RDMA. Name {@link org.itapi.netty.RdmaSocketChannel} and {@link
 * org.itapi.netty.RdmaServerSocketChannel} in a bootstrap, and for speed give its group an {@link
 * org.itapi.netty.RdmaIoHandler}.
 */
@NullMarked
package org.itapi.netty;

import org.jspecify.annotations.NullMarked;

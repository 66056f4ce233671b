/** gRPC over RDMA. */
@NullMarked
package org.itapi.examples.grpc;

import org.jspecify.annotations.NullMarked;

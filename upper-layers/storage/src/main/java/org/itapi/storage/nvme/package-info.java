/** NVMe 1.3 over Fabrics, with the RDMA transport. */
@NullMarked
package org.itapi.storage.nvme;

import org.jspecify.annotations.NullMarked;

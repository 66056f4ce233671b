/** iSCSI (RFC 7143) with its extensions for RDMA (RFC 7145). */
@NullMarked
package org.itapi.storage.iser;

import org.jspecify.annotations.NullMarked;

/** The SCSI RDMA Protocol, with the login that Linux uses over RDMA/CM. */
@NullMarked
package org.itapi.storage.srp;

import org.jspecify.annotations.NullMarked;

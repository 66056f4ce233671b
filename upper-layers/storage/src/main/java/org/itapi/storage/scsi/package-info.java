/** The SCSI commands of a disk (SPC-4 and SBC-3), for SRP and iSER. */
@NullMarked
package org.itapi.storage.scsi;

import org.jspecify.annotations.NullMarked;

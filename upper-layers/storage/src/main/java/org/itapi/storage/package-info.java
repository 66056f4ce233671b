/** Serves a {@link org.itapi.storage.BlockDevice} to storage initiators. Start at {@link org.itapi.storage.DiskTarget}. */
@NullMarked
package org.itapi.storage;

import org.jspecify.annotations.NullMarked;

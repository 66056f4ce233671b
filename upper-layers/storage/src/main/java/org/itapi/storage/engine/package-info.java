/** What the protocols share: connections, credits, buffers, data movement and the threads that call the disk. */
@NullMarked
package org.itapi.storage.engine;

import org.jspecify.annotations.NullMarked;

package org.itapi.runtime.ring;

import org.itapi.spi.EndpointLock;

/** A software shared queue whose lock the runtime uses too, so that a post takes one lock and not two. */
public interface LockSharer {
    EndpointLock lock();
}

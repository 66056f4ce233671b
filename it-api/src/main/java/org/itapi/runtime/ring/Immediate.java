package org.itapi.runtime.ring;

/**
 * What a provider can finish within the post, with a few loads and stores. The runtime asks only while the send queue is
 * empty, for one slice of allocated memory, under the endpoint's lock. A call that returns false has done nothing, and the
 * operation goes through the ring.
 */
public interface Immediate {
    boolean send(long from, long length, boolean solicited);

    /** Carries out a Write or a Read. */
    boolean transfer(boolean write, long local, long length, int key, long remoteAddress);
}

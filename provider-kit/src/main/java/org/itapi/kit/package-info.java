/**
 * What any software provider needs, so that it has only its transport to write.
 *
 * <p>Extend {@link org.itapi.kit.SoftDevice} and {@link org.itapi.kit.SoftQueuePair}. The pair's {@code transmit} takes
 * work from its {@link org.itapi.kit.SendQueue}; its {@code receive} hands messages to its {@link
 * org.itapi.kit.ReceiveQueue} and one-sided operations to its {@link org.itapi.kit.Responder}.
 *
 * <p>Touch registered memory only under the endpoint's lock, and look it up again after each release: revoking a key
 * waits for the locks that are held, and for nothing else.
 */
@NullMarked
package org.itapi.kit;

import org.jspecify.annotations.NullMarked;

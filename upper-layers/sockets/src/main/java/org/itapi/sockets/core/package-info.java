/**
 * The connections beneath the sockets and channels. This project's Netty module uses them too; they may change in any release.
 *
 * <p>{@code StreamProtocol} is the rsockets protocol, with no threads, locks or waiting. {@link
 * org.itapi.sockets.core.Connection} adds a lock and a life cycle, and a {@code Driver} brings it its completions.
 */
@NullMarked
package org.itapi.sockets.core;

import org.jspecify.annotations.NullMarked;

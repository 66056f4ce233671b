/** Waiting on the JDK's channels, for adapters that run on sockets. */
@NullMarked
package org.itapi.kit.nio;

import org.jspecify.annotations.NullMarked;

/** Endpoints, listeners, connection set-up and the peer table. */
@NullMarked
package org.itapi.runtime.connection;

import org.jspecify.annotations.NullMarked;

/** Dispatchers: where events queue, and how their consumers wait. */
@NullMarked
package org.itapi.runtime.events;

import org.jspecify.annotations.NullMarked;

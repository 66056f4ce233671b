/** What the runtime shares with this project's software providers: the work rings, and the calls around them. */
@NullMarked
package org.itapi.runtime.ring;

import org.jspecify.annotations.NullMarked;

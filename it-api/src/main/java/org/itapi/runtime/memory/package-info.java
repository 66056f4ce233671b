/** Regions, windows and address handles, and the checks of a posted buffer. */
@NullMarked
package org.itapi.runtime.memory;

import org.jspecify.annotations.NullMarked;

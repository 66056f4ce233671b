/** Conveniences that most applications would otherwise write. They use only the public API, and allocate as they go. */
@NullMarked
package org.itapi.util;

import org.jspecify.annotations.NullMarked;

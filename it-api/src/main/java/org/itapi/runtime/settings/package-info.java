/** The defaults that an operator sets with system properties and environment variables. */
@NullMarked
package org.itapi.runtime.settings;

import org.jspecify.annotations.NullMarked;

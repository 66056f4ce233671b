/** The code that the manual's pages show. */
@NullMarked
package org.itapi.manual.samples;

import org.jspecify.annotations.NullMarked;

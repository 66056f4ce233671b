/** The adapter and its zones, which make and wire up all other handles. */
@NullMarked
package org.itapi.runtime.adapter;

import org.jspecify.annotations.NullMarked;

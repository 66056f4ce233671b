/** Runs the comparison, and writes its table and plots. */
@NullMarked
package org.itapi.bench;

import org.jspecify.annotations.NullMarked;

/**
 * What a vendor implements. Start at {@link org.itapi.spi.Provider}.
 *
 * <p>The runtime above checks every argument against the adapter's limits and capabilities, keeps endpoint states and
 * deadlines, orders completions, flushes what a provider leaves, provides the unlink fence, and closes children before
 * their parents, each once. A provider moves data and reports what happened.
 *
 * <p>A call that fails throws {@link org.itapi.ItException} and leaks nothing. Optional methods throw {@link
 * org.itapi.Status#UNSUPPORTED} by default, as will any that later releases add. No report runs application code.
 */
@NullMarked
package org.itapi.spi;

import org.jspecify.annotations.NullMarked;

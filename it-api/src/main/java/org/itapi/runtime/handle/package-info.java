/** What every handle needs: its life, errors, limits, deadlines and counters. */
@NullMarked
package org.itapi.runtime.handle;

import org.jspecify.annotations.NullMarked;

/** The disk benchmark: a target and a small initiator. */
@NullMarked
package org.itapi.bench.disk;

import org.jspecify.annotations.NullMarked;

/** Capture files, for adapters whose sockets show no packets. */
@NullMarked
package org.itapi.kit.capture;

import org.jspecify.annotations.NullMarked;

/** The wire suite: a rule for each row of the iWARP catalogue, checked from the far end of a TCP connection. */
@NullMarked
package org.itapi.conformance.wire;

import org.jspecify.annotations.NullMarked;

/**
 * The tester's own MPA, DDP and RDMAP codec, written from the RFCs and shared with no provider, so that two mistakes
 * cannot cancel out. It builds wrong frames as readily as right ones, and judges nothing that it reads.
 */
@NullMarked
package org.itapi.conformance.wire.codec;

import org.jspecify.annotations.NullMarked;

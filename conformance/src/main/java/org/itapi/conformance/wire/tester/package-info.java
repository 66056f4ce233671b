/** The two ends of a wire rule: a scripted TCP peer, and an application that uses the adapter under test. */
@NullMarked
package org.itapi.conformance.wire.tester;

import org.jspecify.annotations.NullMarked;

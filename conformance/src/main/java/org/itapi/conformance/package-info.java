/**
 * The conformance kit. Extend {@link org.itapi.conformance.ProviderVerification} to run it under JUnit, or call {@link
 * org.itapi.conformance.Kit} from a program.
 */
@NullMarked
package org.itapi.conformance;

import org.jspecify.annotations.NullMarked;

/**
 * A whole provider, {@code mini}, made to be read: start at {@link org.itapi.examples.provider.MiniProvider}. It works
 * over TCP on the loopback interface, one operation at a time.
 */
@NullMarked
package org.itapi.examples.provider;

import org.jspecify.annotations.NullMarked;

/** What an adapter shows through JMX. See {@code itapi-troubleshooting(7)}. */
@NullMarked
package org.itapi.management;

import org.jspecify.annotations.NullMarked;

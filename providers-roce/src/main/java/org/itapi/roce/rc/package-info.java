/** The reliable transport. Packets and the time come in as arguments, and packets go out through a {@code Wire}. */
package org.itapi.roce.rc;

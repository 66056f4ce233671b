/** The {@code iwarp} adapter: its sockets, listeners and connections. */
package org.itapi.iwarp;

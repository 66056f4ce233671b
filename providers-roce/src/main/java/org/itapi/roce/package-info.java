/**
 * The provider: queue pairs, listeners and the connection manager. It uses {@code rc} for the reliable transport and {@code
 * net} for sockets. Those use the codecs in {@code mad} and {@code wire}. Only this package and {@code net} have sockets,
 * clocks or locks.
 */
package org.itapi.roce;

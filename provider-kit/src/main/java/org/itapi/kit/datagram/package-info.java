/**
 * Datagram endpoints, service lookup and multicast for a software adapter, over UDP. A device holds one {@link
 * org.itapi.kit.datagram.UdpTransport}, and passes the SPI's datagram calls on to it.
 */
@NullMarked
package org.itapi.kit.datagram;

import org.jspecify.annotations.NullMarked;

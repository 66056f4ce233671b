/** UDP port 4791: the sockets that a JVM's adapters share, who reads them, and who gets each packet. */
package org.itapi.roce.net;

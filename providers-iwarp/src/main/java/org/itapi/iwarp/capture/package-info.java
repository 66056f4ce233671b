/** Writes an adapter's traffic to a file that Wireshark reads. */
package org.itapi.iwarp.capture;

/**
 * RDMAP (RFC 5040 and RFC 7306) and our placement extension: posted work in and FPDUs out, and the reverse. Nothing here
 * knows of a socket. Use it all under the endpoint's lock.
 */
package org.itapi.iwarp.rdmap;

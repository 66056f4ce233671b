/** MPA (RFC 5044 and RFC 6581): start-up frames and FPDUs, as bytes in and bytes out. */
package org.itapi.iwarp.mpa;

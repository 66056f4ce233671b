/** TLS 1.3 between TCP and MPA. All cryptography is the JDK's {@code SSLEngine}'s. */
package org.itapi.iwarp.tls;

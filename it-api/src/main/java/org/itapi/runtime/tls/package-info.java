/** Reads certificates and keys, and makes TLS contexts of them. No message here ever quotes a file's contents. */
@NullMarked
package org.itapi.runtime.tls;

import org.jspecify.annotations.NullMarked;

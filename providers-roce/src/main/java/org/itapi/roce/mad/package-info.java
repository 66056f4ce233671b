/** The bytes of the connection manager's messages, which travel as management datagrams. */
package org.itapi.roce.mad;

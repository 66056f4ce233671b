/** The bytes of a RoCEv2 packet: transport headers, sequence numbers and the invariant CRC. */
package org.itapi.roce.wire;

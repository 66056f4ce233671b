/**
 * RDMA for applications. Start at {@link org.itapi.InterfaceAdapter}.
 *
 * <p>Any thread may use any handle. A call that cannot be carried out throws {@link org.itapi.ItException} and changes
 * nothing. Later releases may add constants to any enum and methods to any interface: give switches a default, and
 * implement only the interfaces that say they are for that.
 */
@NullMarked
package org.itapi;

import org.jspecify.annotations.NullMarked;

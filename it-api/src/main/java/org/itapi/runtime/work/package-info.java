/** Posts, the queues that hold them, and their way to a completion. */
@NullMarked
package org.itapi.runtime.work;

import org.jspecify.annotations.NullMarked;

/** Who does a queue pair's work: a poller, a thread that sleeps on its dispatcher, or the adapter's thread. */
@NullMarked
package org.itapi.kit.poll;

import org.jspecify.annotations.NullMarked;

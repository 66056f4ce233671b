/** What the suites share: the runner, and the fixture that a rule works with. */
@NullMarked
package org.itapi.conformance.harness;

import org.jspecify.annotations.NullMarked;

/** The API suite: rules that use only the public API, at both ends. They tell adapters apart by capability alone. */
@NullMarked
package org.itapi.conformance.api;

import org.jspecify.annotations.NullMarked;

/**
 * Builds the manual. {@link org.itapi.manual.Expand} fills the pages in {@code src/main/asciidoc} with what the code
 * already says, Asciidoctor renders them, and {@link org.itapi.manual.Finish} checks the result.
 */
@NullMarked
package org.itapi.manual;

import org.jspecify.annotations.NullMarked;

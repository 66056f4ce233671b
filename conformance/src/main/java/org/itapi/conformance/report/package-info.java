/** A run's results as text, JSON, JUnit XML and HTML. See {@link org.itapi.conformance.report.Report}. */
@NullMarked
package org.itapi.conformance.report;

import org.jspecify.annotations.NullMarked;

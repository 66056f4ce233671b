import org.jspecify.annotations.NullMarked;

/** The kit that every provider passes. It is open because JUnit calls the rules by reflection. */
@NullMarked
open module org.itapi.conformance {
    requires static org.jspecify;
    requires transitive org.itapi;
    requires transitive org.junit.jupiter.api;
    requires java.xml;
    requires tools.jackson.core;
    requires org.junit.jupiter.engine;
    requires org.junit.jupiter.params;
    requires org.junit.platform.launcher;

    exports org.itapi.conformance;
    exports org.itapi.conformance.report;
}

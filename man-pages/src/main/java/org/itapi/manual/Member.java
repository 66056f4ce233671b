package org.itapi.manual;

import java.util.List;
import java.util.stream.Collectors;

/**
 * A public type, method, constructor or constant, as its source declares it.
 *
 * @param type the type's name within its package, such as {@code AsyncEvent.Kind}
 * @param name empty for the type itself
 * @param head the declaration up to its parameters
 * @param parameters each with its type and name
 * @param thrown the exceptions that it declares
 * @param comment the Javadoc, unparsed
 */
record Member(
        Kind kind,
        String pkg,
        String type,
        String name,
        String head,
        List<String> parameters,
        List<String> thrown,
        String comment) {
    enum Kind {
        TYPE,
        METHOD,
        FIELD,
        CONSTANT
    }

    /** Returns the form that a page's {@code :covers:} names, such as {@code Endpoint#postSend(LocalBuffer}. */
    String id() {
        if (kind == Kind.TYPE) {
            return type;
        }
        return type + "#" + name
                + (parameters.isEmpty() ? "" : "(" + parameters.getFirst().replaceFirst(" \\w+$", ""));
    }

    /** Returns the name, and a method's parameters by name. */
    String label() {
        if (kind != Kind.METHOD) {
            return name;
        }
        return parameters.stream()
                .map(parameter -> parameter.replaceFirst(".* ", ""))
                .collect(Collectors.joining(", ", name + "(", ")"));
    }
}

package org.itapi.runtime.handle;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Finds the handle for a field that is accessed with a weaker or stronger order than its declaration gives. */
public final class FieldHandles {
    private FieldHandles() {}

    public static VarHandle of(MethodHandles.Lookup lookup, String field, Class<?> type) {
        try {
            return lookup.findVarHandle(lookup.lookupClass(), field, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(field, e);
        }
    }
}

package org.itapi.runtime.memory;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The narrow windows that may be linked through one endpoint. It also stands for that endpoint in a {@link Binding}. */
public final class NarrowWindows {
    final Set<BindState> windows = ConcurrentHashMap.newKeySet(1);

    /** Unlinks them by force. The caller holds no endpoint's lock. */
    public void revoke() {
        windows.forEach(window -> window.revokeIf(binding -> equals(binding.endpoint)));
    }
}

package org.itapi.kit;

import java.util.Arrays;

/** A copy-on-write set that can be walked without allocating. */
final class PolledSet {
    private volatile Polled[] members = {};

    Polled[] members() {
        return members;
    }

    synchronized void add(Polled polled) {
        Polled[] more = Arrays.copyOf(members, members.length + 1);
        more[members.length] = polled;
        members = more;
    }

    synchronized void remove(Polled polled) {
        members =
                Arrays.stream(members).filter(member -> !member.equals(polled)).toArray(Polled[]::new);
    }
}

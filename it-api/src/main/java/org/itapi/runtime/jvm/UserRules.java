package org.itapi.runtime.jvm;

import java.util.Set;

/**
 * What the peer table says about the users that datagrams come from, at one moment.
 *
 * @param knownOnly whether a user other than this process's needs an entry that allows it
 */
public record UserRules(boolean knownOnly, Set<Integer> allowed, Set<Integer> denied) {
    /** A device's owner that has a peer table. */
    public interface Source {
        /** Returns the same object until the table changes. */
        UserRules userRules();
    }

    /** Returns the rules of an empty table. */
    public static UserRules of(boolean knownOnly) {
        return new UserRules(knownOnly, Set.of(), Set.of());
    }

    /** Tells whether it matters who the sender is. */
    public boolean isSelective() {
        return knownOnly || !denied.isEmpty();
    }

    public boolean admits(int user, int ownUser) {
        return !denied.contains(user)
                && (!knownOnly || (!UserIds.isAmbiguous(user) && (user == ownUser || allowed.contains(user))));
    }
}

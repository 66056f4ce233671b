package org.itapi.kit.datagram;

import java.net.InetSocketAddress;
import java.util.Set;
import org.itapi.Counter;
import org.itapi.runtime.jvm.UserRules;
import org.itapi.spi.DeviceOwner;
import org.jspecify.annotations.Nullable;

/** Decides by its user whether a sender on this host is heard. Any thread may call it. */
final class UserScreen {
    private final @Nullable DeviceOwner owner;
    private final UserRules fixed;
    private final int ownUser;

    UserScreen(@Nullable DeviceOwner owner, boolean knownOnly, int ownUser) {
        this.owner = owner;
        this.ownUser = ownUser;
        fixed = UserRules.of(knownOnly);
    }

    /** Returns the same object until the rules change. Behind a wrapper, the peer table is out of sight. */
    UserRules rules() {
        return owner instanceof UserRules.Source table ? table.userRules() : fixed;
    }

    /** Judges a sender, and counts a denial. One whose socket has closed could be anybody. */
    boolean admits(InetSocketAddress sender, UserRules rules) {
        if (!rules.isSelective()) {
            return true;
        }
        Set<Integer> users = SocketOwners.of(sender);
        boolean admitted = !users.isEmpty() && users.stream().allMatch(user -> rules.admits(user, ownUser));
        if (!admitted && owner != null) {
            owner.count(Counter.DENIED_PEERS);
        }
        return admitted;
    }

    boolean admits(InetSocketAddress sender) {
        return admits(sender, rules());
    }
}

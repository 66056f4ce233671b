package org.itapi.runtime.connection;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.Capability;
import org.itapi.Failure;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerIdentity;
import org.itapi.PeerMatch;
import org.itapi.PeerTable;
import org.itapi.Status;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Features;
import org.itapi.runtime.jvm.UserIds;
import org.itapi.runtime.jvm.UserRules;

/** The peer table. */
public final class Peers implements PeerTable {
    /** What the table says of one peer. */
    record Verdict(PeerAttributes attributes, Optional<Failure> denial) {
        /** Returns why a connection that was made under other attributes cannot go on. */
        Optional<Failure> lossFrom(PeerAttributes before) {
            if (denial.isPresent()) {
                return denial;
            }
            if (before.accessKey() != attributes.accessKey()) {
                return Optional.of(Failure.of(
                        Status.ACCESS_KEY_MISMATCH, "The peer table changed this peer's access key. Connect again."));
            }
            boolean distrusted = before.admission() == Admission.TRUST && attributes.admission() != Admission.TRUST;
            return distrusted || !attributes.operations().containsAll(before.operations())
                    ? Optional.of(Failure.of(
                            Status.OPERATION_NOT_ALLOWED,
                            "The peer table took an operation or its trust from this peer. Connect again."))
                    : Optional.empty();
        }
    }

    private final AbstractHandle adapter;
    private final Features features;
    private final Runnable changed;
    private final Map<PeerMatch, PeerAttributes> entries = new ConcurrentHashMap<>();
    private volatile UserRules userRules;

    /** @param changed applies the table to the connections that exist */
    public Peers(AbstractHandle adapter, Features features, boolean knownUsersOnly, Runnable changed) {
        userRules = UserRules.of(knownUsersOnly);
        this.features = features;
        this.changed = changed;
        this.adapter = adapter;
    }

    @Override
    public void put(PeerMatch peers, PeerAttributes attributes) {
        adapter.requireOpen();
        Set<Operation> operations = attributes.operations();
        features.requireIf(peers.userId().isPresent(), Capability.PEER_USERS);
        features.requireIf(attributes.admission() == Admission.TRUST, Capability.PEER_TRUST);
        features.requireIf(peers.certifiedName().isPresent() || attributes.authentication(), Capability.TLS);
        features.requireIf(attributes.accessKey() != 0, Capability.PEER_ACCESS_KEYS);
        features.requireIf(!operations.containsAll(PeerAttributes.defaults().operations()), Capability.PEER_OPERATIONS);
        features.requireIf(operations.contains(Operation.FLUSH), Capability.FLUSH);
        features.requireIf(operations.contains(Operation.ATOMIC_WRITE), Capability.ATOMIC_WRITE);
        features.requireIf(
                operations.contains(Operation.VERIFY_COMPUTE) || operations.contains(Operation.VERIFY_CHECK),
                Capability.VERIFY);
        entries.put(peers, attributes);
        renewUserRules();
        changed.run();
    }

    @Override
    public boolean remove(PeerMatch peers) {
        adapter.requireOpen();
        boolean removed = entries.remove(peers) != null;
        renewUserRules();
        changed.run();
        return removed;
    }

    @Override
    public Map<PeerMatch, PeerAttributes> entries() {
        return Map.copyOf(entries);
    }

    public UserRules userRules() {
        return userRules;
    }

    private synchronized void renewUserRules() {
        var allowed = new HashSet<Integer>();
        var denied = new HashSet<Integer>();
        entries.forEach((match, attributes) ->
                match.userId().ifPresent((attributes.admission() == Admission.DENY ? denied : allowed)::add));
        var renewed = new UserRules(userRules.knownOnly(), Set.copyOf(allowed), Set.copyOf(denied));
        if (!renewed.equals(userRules)) {
            userRules = renewed;
        }
    }

    Verdict judge(Peer peer) {
        boolean knowsUser = peer.user().isPresent();
        PeerAttributes own = knowsUser ? entries.get(PeerMatch.user(peer.user().getAsInt())) : null;
        // An entry for an ID that several users share lets none of them in.
        if (own != null && (own.admission() == Admission.DENY || !isUnproven(peer))) {
            return verdict(own, true, peer);
        }
        PeerAttributes byAddress = entries.entrySet().stream()
                .filter(entry -> entry.getKey().covers(peer.address()))
                .max(Comparator.comparingInt(entry -> entry.getKey().prefixLength()))
                .map(Map.Entry::getValue)
                .orElse(null);
        PeerAttributes found = byAddress != null ? byAddress : entries.get(PeerMatch.any());
        if (found == null) {
            boolean trusted = peer.sameUser() && features.has(Capability.PEER_TRUST);
            found = PeerAttributes.defaults().withAdmission(trusted ? Admission.TRUST : Admission.ALLOW);
        }
        if (peer.tls() != null) {
            return judgeCertificate(peer, peer.tls(), found, byAddress != null);
        }
        if (found.authentication() && found.admission() != Admission.DENY) {
            return denied(
                    found,
                    Status.NOT_AUTHENTICATED,
                    "This adapter's peer table requires TLS of %s. Give both sides TLS options."
                            .formatted(peer.address().getHostAddress()));
        }
        if (knowsUser && !peer.sameUser() && found.admission() != Admission.DENY) {
            boolean admitted = peer.anyUser() && !(peer.isOutgoing() && userRules.knownOnly());
            return verdict(found.withAdmission(admitted ? Admission.ALLOW : Admission.DENY), true, peer);
        }
        return verdict(found, knowsUser && byAddress == null, peer);
    }

    /**
     * A name's entry wins, but lifts no denial or demand of an address entry.
     *
     * @param unnamed what the peer gets if it has no name with an entry
     */
    private Verdict judgeCertificate(Peer peer, Authentication tls, PeerAttributes unnamed, boolean byAddress) {
        boolean denies = unnamed.admission() == Admission.DENY;
        if (denies
                && (byAddress
                        || entries.keySet().stream()
                                .allMatch(match -> match.certifiedName().isEmpty()))) {
            return verdict(unnamed, false, peer);
        }
        PeerIdentity identity = tls.identity();
        if (identity == null) {
            return new Verdict(unnamed, Optional.empty());
        }
        List<PeerAttributes> named = identity.names().stream()
                .map(name -> entries.get(PeerMatch.name(name)))
                .filter(Objects::nonNull)
                .toList();
        if (named.isEmpty() ? denies : named.stream().anyMatch(entry -> entry.admission() == Admission.DENY)) {
            return denied(
                    unnamed,
                    Status.NAME_DENIED,
                    "This adapter's peer table denies %s. Give it an entry that allows it.".formatted(identity));
        }
        PeerAttributes found = named.isEmpty() ? unnamed : named.getFirst();
        return new Verdict(
                found,
                tls.mismatch(byAddress || named.isEmpty() ? unnamed : PeerAttributes.defaults())
                        .or(() -> tls.lacksAll(found.authenticationNames())));
    }

    private static Verdict denied(PeerAttributes attributes, Status status, String why) {
        return new Verdict(attributes, Optional.of(Failure.of(status, why)));
    }

    private static boolean isUnproven(Peer peer) {
        return !peer.sameUser()
                && peer.user().isPresent()
                && UserIds.isAmbiguous(peer.user().getAsInt());
    }

    private static Verdict verdict(PeerAttributes attributes, boolean byUser, Peer peer) {
        if (attributes.admission() != Admission.DENY) {
            return new Verdict(attributes, Optional.empty());
        }
        String who = byUser
                ? PeerMatch.user(peer.user().getAsInt()).toString()
                : peer.address().getHostAddress();
        String remedy = byUser && isUnproven(peer)
                ? "That ID stands for every user that this user namespace does not map. Run the peer as a user that it maps, or admit any user."
                : "Give it an entry that allows it.";
        return new Verdict(
                attributes,
                Optional.of(Failure.of(
                        byUser ? Status.USER_DENIED : Status.ADDRESS_DENIED,
                        "This adapter's peer table denies " + who + ". " + remedy)));
    }

    @Override
    public String toString() {
        return "PeerTable" + entries;
    }
}

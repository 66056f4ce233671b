package org.itapi.runtime.connection;

import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.itapi.Capability;
import org.itapi.Failure;
import org.itapi.Operation;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerMatch;
import org.itapi.PeerTable;
import org.itapi.Status;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Features;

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

    /** @param changed applies the table to the connections that exist */
    public Peers(AbstractHandle adapter, Features features, Runnable changed) {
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
        features.requireIf(attributes.accessKey() != 0, Capability.PEER_ACCESS_KEYS);
        features.requireIf(!operations.containsAll(PeerAttributes.defaults().operations()), Capability.PEER_OPERATIONS);
        features.requireIf(operations.contains(Operation.FLUSH), Capability.FLUSH);
        features.requireIf(operations.contains(Operation.ATOMIC_WRITE), Capability.ATOMIC_WRITE);
        features.requireIf(
                operations.contains(Operation.VERIFY_COMPUTE) || operations.contains(Operation.VERIFY_CHECK),
                Capability.VERIFY);
        entries.put(peers, attributes);
        changed.run();
    }

    @Override
    public boolean remove(PeerMatch peers) {
        adapter.requireOpen();
        boolean removed = entries.remove(peers) != null;
        changed.run();
        return removed;
    }

    @Override
    public Map<PeerMatch, PeerAttributes> entries() {
        return Map.copyOf(entries);
    }

    Verdict judge(Peer peer) {
        boolean knowsUser = peer.user().isPresent();
        PeerAttributes own = knowsUser ? entries.get(PeerMatch.user(peer.user().getAsInt())) : null;
        if (own != null) {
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
        if (knowsUser && !peer.sameUser() && found.admission() != Admission.DENY) {
            return verdict(found.withAdmission(peer.anyUser() ? Admission.ALLOW : Admission.DENY), true, peer);
        }
        return verdict(found, knowsUser && byAddress == null, peer);
    }

    private static Verdict verdict(PeerAttributes attributes, boolean byUser, Peer peer) {
        if (attributes.admission() != Admission.DENY) {
            return new Verdict(attributes, Optional.empty());
        }
        String who = byUser
                ? PeerMatch.user(peer.user().getAsInt()).toString()
                : peer.address().getHostAddress();
        return new Verdict(
                attributes,
                Optional.of(Failure.of(
                        byUser ? Status.USER_DENIED : Status.ADDRESS_DENIED,
                        "This adapter's peer table denies " + who + ". Give it an entry that allows it.")));
    }
}

package org.itapi;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What an entry of a {@link PeerTable} says. Immutable.
 *
 * <p>Manual: {@code it_peer_table(3)}.
 */
public final class PeerAttributes {
    /** How far a peer is let in. Open to new constants. */
    public enum Admission {
        /** Turned away before the application sees a request, and counted. Connecting to it fails too. */
        DENY,
        /** Let in, and held to key checks on this side. */
        ALLOW,
        /** Let in, and may map allocated memory, checking keys itself. Needs {@link Capability#PEER_TRUST}. */
        TRUST
    }

    private static final class Values extends Fields<Values> {
        Admission admission = Admission.ALLOW;
        Set<Operation> operations = Arguments.setOf(
                Operation.class,
                List.of(Operation.SEND, Operation.WRITE, Operation.READ, Operation.FETCH_ADD, Operation.COMPARE_SWAP));
        LatencyDomain latencyDomain = LatencyDomain.LOCAL;
        int accessKey;
        boolean authentication;
        List<String> names = List.of();
    }

    private static final PeerAttributes DEFAULTS = new PeerAttributes(new Values());

    private final Values values;

    private PeerAttributes(Values values) {
        this.values = values;
    }

    /** Returns the defaults: allowed, with Send, Write, Read and atomics, in the local domain, with no access key. */
    public static PeerAttributes defaults() {
        return DEFAULTS;
    }

    /** Sets how far the peer is let in. */
    public PeerAttributes withAdmission(Admission admission) {
        return new PeerAttributes(values.with(v -> v.admission = Objects.requireNonNull(admission)));
    }

    /** Returns how far the peer is let in. */
    public Admission admission() {
        return values.admission;
    }

    /**
     * Sets the operations that may be used with the peer, in either direction. A post outside the set is refused, and an
     * incoming operation breaks the connection. Receives, links and unlinks are local and always allowed. Needs {@link
     * Capability#PEER_OPERATIONS}.
     */
    public PeerAttributes withOperations(Operation... operations) {
        return new PeerAttributes(
                values.with(v -> v.operations = Arguments.setOf(Operation.class, List.of(operations))));
    }

    /** Adds flush, atomic write and both verifies to the operations. */
    public PeerAttributes withPlacement() {
        var all = new ArrayList<>(
                List.of(Operation.FLUSH, Operation.ATOMIC_WRITE, Operation.VERIFY_COMPUTE, Operation.VERIFY_CHECK));
        all.addAll(values.operations);
        return withOperations(all.toArray(Operation[]::new));
    }

    /** Returns the operations that may be used with the peer. */
    public Set<Operation> operations() {
        return values.operations;
    }

    /** Sets the latency domain. */
    public PeerAttributes withLatencyDomain(LatencyDomain domain) {
        return new PeerAttributes(values.with(v -> v.latencyDomain = Objects.requireNonNull(domain)));
    }

    /** Returns the latency domain. */
    public LatencyDomain latencyDomain() {
        return values.latencyDomain;
    }

    /**
     * Requires the peer to use TLS. If names are given, as for {@link PeerMatch#name}, its certificate must have one of
     * them, and a connect to it no longer checks the host's name. Needs {@link Capability#TLS}.
     */
    public PeerAttributes withAuthentication(String... names) {
        List<String> normal = Stream.of(names).map(PeerNames::normalize).toList();
        return new PeerAttributes(values.with(v -> {
            v.authentication = true;
            v.names = normal;
        }));
    }

    /** Tells whether the peer must use TLS. */
    public boolean authentication() {
        return values.authentication;
    }

    /** Returns the names of which the peer must prove one. If there are none, any trusted certificate will do. */
    public List<String> authenticationNames() {
        return values.names;
    }

    /** Sets a label that both sides must share to connect; 0 is none. It is no secret. Needs {@link Capability#PEER_ACCESS_KEYS}. */
    public PeerAttributes withAccessKey(int key) {
        return new PeerAttributes(values.with(v -> v.accessKey = key));
    }

    /** Returns the access key, or 0. */
    public int accessKey() {
        return values.accessKey;
    }

    @Override
    public String toString() {
        return values.describe(this);
    }
}

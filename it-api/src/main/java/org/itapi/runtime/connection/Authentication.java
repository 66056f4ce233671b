package org.itapi.runtime.connection;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import org.itapi.Failure;
import org.itapi.ItException;
import org.itapi.PeerAttributes;
import org.itapi.PeerIdentity;
import org.itapi.Status;
import org.itapi.TlsOptions;
import org.jspecify.annotations.Nullable;

/**
 * What TLS has shown of a peer, and what the options ask of it.
 *
 * @param identity null until the handshake is done
 * @param dialled the host that the peer must prove to be, unless a name is asked for
 */
record Authentication(
        TlsOptions options,
        @Nullable PeerIdentity identity,
        @Nullable InetSocketAddress dialled) {
    /** Returns null for a connection in clear text. */
    static @Nullable Authentication pending(Optional<TlsOptions> options, @Nullable InetSocketAddress dialled) {
        return options.map(tls -> new Authentication(tls, null, dialled)).orElse(null);
    }

    Authentication proved(PeerIdentity proved, boolean isServer) {
        return new Authentication(options, proved, isServer ? dialled : null);
    }

    /** Returns why the peer's names do not meet the options, the entry for its address, or the host that was dialled. */
    Optional<Failure> mismatch(PeerAttributes ofAddress) {
        List<String> ofOptions = options.peerName().stream().toList();
        if (!ofOptions.isEmpty() || !ofAddress.authenticationNames().isEmpty()) {
            return lacksAll(ofOptions).or(() -> lacksAll(ofAddress.authenticationNames()));
        }
        return identity == null || dialled == null || provesHost(identity, dialled)
                ? Optional.empty()
                : mismatch(
                        dialled.getHostString(),
                        "Connect by one of its names, or say which to expect with TlsOptions.withPeerName or --tls-name");
    }

    /** Returns a failure if there are names, and the peer has none of them. */
    Optional<Failure> lacksAll(List<String> wanted) {
        return identity == null || wanted.isEmpty() || wanted.stream().anyMatch(identity::proves)
                ? Optional.empty()
                : mismatch(
                        String.join(" or ", wanted), "Issue it a certificate with that name, or expect one of its own");
    }

    private static boolean provesHost(PeerIdentity proved, InetSocketAddress host) {
        String address = "IP:" + host.getAddress().getHostAddress().replaceFirst("%.*", "");
        String name = host.getHostString();
        // An address that a name server gave proves nothing. No server is asked for localhost.
        boolean literal = name.equals(host.getAddress().getHostAddress());
        if ((literal || (name.equalsIgnoreCase("localhost") && host.getAddress().isLoopbackAddress()))
                && proved.proves(address)) {
            return true;
        }
        try {
            return !literal && proved.proves(name);
        } catch (ItException _) {
            return false; // No certificate can have such a name.
        }
    }

    private Optional<Failure> mismatch(String wanted, String remedy) {
        return Optional.of(Failure.of(
                Status.NAME_MISMATCH,
                "The peer must prove to be %s, but showed %s. %s.".formatted(wanted, identity, remedy)));
    }
}

package org.itapi;

import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Who a peer has proved to be, by a certificate of a trusted authority. Immutable.
 *
 * <p>Manual: {@code it_tls_options(3)}.
 */
public final class PeerIdentity {
    // The tags of GeneralName in RFC 5280.
    private static final int DNS = 2;
    private static final int URI = 6;
    private static final int IP = 7;

    private final List<X509Certificate> certificates;
    private final List<String> names;

    private PeerIdentity(List<X509Certificate> certificates) {
        this.certificates = certificates;
        names = namesOf(certificates.getFirst());
    }

    /** Makes an identity from a chain that a provider has verified. */
    public static PeerIdentity of(List<X509Certificate> certificates) {
        Arguments.atLeast("The number of certificates", certificates.size(), 1);
        return new PeerIdentity(List.copyOf(certificates));
    }

    /** Returns the peer's certificate, and then the others that it sent. */
    public List<X509Certificate> certificates() {
        return certificates;
    }

    /** Returns the certificate's subject alternative names, as {@code DNS:host}, {@code IP:address} or {@code URI:uri}. */
    public List<String> names() {
        return names;
    }

    /** Tells whether the certificate has a name, as for {@link PeerMatch#name}, or a wildcard for its first label. */
    public boolean proves(String name) {
        String wanted = PeerNames.normalize(name);
        int dot = wanted.indexOf('.');
        boolean mayBeWild = wanted.startsWith("DNS:") && wanted.lastIndexOf('.') > dot;
        return names.contains(wanted) || (mayBeWild && names.contains("DNS:*" + wanted.substring(dot)));
    }

    private static List<String> namesOf(X509Certificate certificate) {
        try {
            Collection<List<?>> all = certificate.getSubjectAlternativeNames();
            return all == null
                    ? List.of()
                    : all.stream().flatMap(name -> text(name).stream()).toList();
        } catch (CertificateParsingException _) {
            return List.of(); // Names that cannot be read prove nothing.
        }
    }

    private static Optional<String> text(List<?> name) {
        String value = String.valueOf(name.get(1));
        return switch ((Integer) name.getFirst()) {
            case DNS -> PeerNames.dns(value);
            case URI -> PeerNames.uri(value);
            case IP -> PeerNames.ip(value);
            default -> Optional.empty();
        };
    }

    @Override
    public String toString() {
        return names.isEmpty() ? "a certificate with no subject alternative name" : String.join(", ", names);
    }
}

package org.itapi.iwarp.tls;

import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.security.cert.X509Certificate;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.itapi.Failure;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/** Says why TLS failed with one peer, and what to do about it. */
record TlsFailures(String peer) {
    /** The engine has no call for the alert that it sent or received. It starts each message with its name in RFC 8446. */
    private static final Pattern ALERT = Pattern.compile("\\(([a-z_]+)\\) (Received fatal alert)?");

    private static final int MOST_QUOTED = 300;

    /** @param own the certificate that this side showed, if any */
    Failure of(Throwable error, @Nullable X509Certificate own) {
        Matcher alert = ALERT.matcher(String.valueOf(error.getMessage()));
        boolean named = alert.lookingAt();
        String name = named ? alert.group(1) : "";
        if (named && alert.group(2) != null) {
            return received(name, own);
        }
        Throwable dates = causes(error)
                .filter(e -> e instanceof CertificateExpiredException || e instanceof CertificateNotYetValidException)
                .findFirst()
                .orElse(null);
        if (dates != null) {
            return expired(dates);
        }
        if (causes(error).anyMatch(CertificateException.class::isInstance)) {
            return failure(
                    Status.CERTIFICATE_UNTRUSTED,
                    "this side does not trust its certificate (%s). Add its authority to this side's, or issue it another"
                            .formatted(quote(causes(error).toList().getLast())));
        }
        return switch (name) {
            case "certificate_required" ->
                failure(
                        Status.CERTIFICATE_MISSING,
                        "it showed no certificate. Give it one from an authority that this side trusts");
            case "no_application_protocol" -> wrongProtocol();
            case "bad_record_mac" -> badRecord("a record failed its check");
            default -> protocolError(quote(error));
        };
    }

    private Failure received(String alert, @Nullable X509Certificate own) {
        return switch (alert) {
            case "certificate_required" ->
                failure(
                        Status.CERTIFICATE_MISSING,
                        "it wants a certificate, and this side showed none. Get one from an authority that it trusts");
            case "bad_certificate",
                    "unsupported_certificate",
                    "certificate_revoked",
                    "certificate_expired",
                    "certificate_unknown",
                    "unknown_ca" ->
                // The JDK sends one alert for all of these.
                alert.equals("certificate_expired") || (own != null && datesFault(own) != null)
                        ? failure(
                                Status.CERTIFICATE_EXPIRED,
                                "this side's certificate is expired or not yet valid. Renew it, or set the clocks")
                        : failure(
                                Status.CERTIFICATE_UNTRUSTED,
                                "it does not trust this side's certificate (%s). Add that one's authority to the peer's"
                                        .formatted(alert));
            case "no_application_protocol" -> wrongProtocol();
            case "bad_record_mac", "record_overflow" -> badRecord("a record failed its check at the peer");
            case "access_denied" ->
                failure(Status.ADDRESS_DENIED, "its peer table denies this address. Ask for an entry that allows it");
            default -> protocolError("it sent the alert " + alert);
        };
    }

    /** Returns why a certificate is not valid now, or null. */
    static @Nullable CertificateException datesFault(X509Certificate certificate) {
        try {
            certificate.checkValidity();
            return null;
        } catch (CertificateException e) {
            return e;
        }
    }

    Failure expired(Throwable dates) {
        return failure(
                Status.CERTIFICATE_EXPIRED,
                "its certificate is expired or not yet valid (%s). Renew it, or set the clocks"
                        .formatted(quote(dates)));
    }

    Failure wrongProtocol() {
        return failure(
                Status.ALPN_MISMATCH,
                "it does not use the ALPN name %s. Check the port, or give it that name"
                        .formatted(TlsHandshake.PROTOCOL));
    }

    Failure clearText() {
        return failure(
                Status.NOT_AUTHENTICATED,
                "it spoke in clear text, and this side speaks only TLS. Give it a certificate");
    }

    Failure badRecord(String what) {
        return failure(
                Status.BAD_RECORD,
                what + ". Something between the two sides changed, repeated or dropped bytes; check the network");
    }

    Failure protocolError(String what) {
        return failure(Status.PROTOCOL_ERROR, what + ". Check that it speaks TLS 1.3 on that port");
    }

    private Failure failure(Status status, String what) {
        return Failure.of(status, "TLS with %s failed: %s.".formatted(peer, what));
    }

    private static Stream<Throwable> causes(Throwable error) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause).limit(16);
    }

    /** The engine's messages may repeat a peer's text. */
    private static String quote(Throwable error) {
        String text = Objects.requireNonNullElse(error.getMessage(), error.toString());
        return text.substring(0, Math.min(text.length(), MOST_QUOTED)).replaceAll("[^ -~]", "?");
    }
}

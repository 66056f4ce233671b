package org.itapi;

import java.net.InetAddress;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Subject alternative names as text, in OpenSSL's notation and with one spelling for each. */
final class PeerNames {
    private static final Pattern TYPED = Pattern.compile("(?is)(DNS|IP|IP Address|URI): *(.*)");
    private static final Pattern DNS = Pattern.compile("(?=.*[a-zA-Z])(?:\\*\\.)?[\\w-][\\w.-]{0,253}");
    private static final Pattern URI = Pattern.compile("([a-zA-Z][a-zA-Z0-9+.-]*:)(//[!-~&&[^/?#@]]*+(?!@))?([!-~]*)");
    private static final Pattern IP = Pattern.compile("[0-9]{1,3}(\\.[0-9]{1,3}){3}|\\[?[0-9a-fA-F]*:[0-9a-fA-F:.]*]?");

    private PeerNames() {}

    /** Takes a name with its type, or without if its form shows that. */
    static String normalize(String name) {
        String text = name.strip();
        Matcher typed = TYPED.matcher(text);
        Optional<String> normal = typed.matches()
                ? switch (typed.group(1).toUpperCase(Locale.ROOT)) {
                    case "DNS" -> dns(typed.group(2));
                    case "URI" -> uri(typed.group(2));
                    default -> ip(typed.group(2));
                }
                : ip(text).or(() -> dns(text)).or(() -> text.contains("://") ? uri(text) : Optional.empty());
        return normal.orElseThrow(() -> new ItException(
                Status.INVALID_ARGUMENT,
                "'%s' is no name that a certificate can have. Give one such as DNS:db.example.org, IP:10.0.0.7 or URI:spiffe://example.org/db."
                        .formatted(name)));
    }

    static Optional<String> dns(String text) {
        String host = text.endsWith(".") ? text.substring(0, text.length() - 1) : text;
        return DNS.matcher(host).matches() && !host.endsWith(".")
                ? Optional.of("DNS:" + host.toLowerCase(Locale.ROOT))
                : Optional.empty();
    }

    static Optional<String> ip(String text) {
        try {
            return IP.matcher(text).matches()
                    ? Optional.of("IP:" + InetAddress.ofLiteral(text).getHostAddress())
                    : Optional.empty();
        } catch (IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    /** Case counts everywhere but in the scheme and the host. */
    static Optional<String> uri(String text) {
        Matcher parts = URI.matcher(text);
        return parts.matches()
                ? Optional.of("URI:" + text.substring(0, parts.start(3)).toLowerCase(Locale.ROOT) + parts.group(3))
                : Optional.empty();
    }
}

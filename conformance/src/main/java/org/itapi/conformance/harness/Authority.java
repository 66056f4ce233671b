package org.itapi.conformance.harness;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.security.auth.x500.X500Principal;
import org.itapi.TlsOptions;
import org.jspecify.annotations.Nullable;

/** A certificate authority for one test, good for a day. The JDK has no call that writes a certificate (RFC 5280). */
public final class Authority {
    private static final int SEQUENCE = 0x30;
    private static final byte[] ECDSA_WITH_SHA256 = hex("300a06082a8648ce3d040302");
    private static final byte[] VERSION_3 = hex("a003020102");
    private static final byte[] IS_AUTHORITY = hex("300f0603551d130101ff040530030101ff");
    private static final byte[] ALTERNATIVE_NAMES = hex("0603551d11");
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyMMddHHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final Duration DAY = Duration.ofDays(1);

    /** A key and its certificate. */
    public record Issued(PrivateKey key, X509Certificate certificate) {}

    private final KeyPair keys = newKeys();
    private final X500Principal name = new X500Principal("CN=Test authority " + serial());
    private final X509Certificate certificate = sign(name, keys, Instant.now().plus(DAY), IS_AUTHORITY);

    /** Issues a certificate for names such as {@code DNS:host}, {@code IP:address} and {@code URI:uri}. */
    public Issued issue(String... names) {
        return issue(Instant.now().plus(DAY), names);
    }

    public Issued issue(Instant expiry, String... names) {
        KeyPair own = newKeys();
        byte[] list = der(SEQUENCE, Stream.of(names).map(Authority::generalName).toArray(byte[][]::new));
        return new Issued(
                own.getPrivate(),
                sign(
                        new X500Principal("CN=Test peer"),
                        own,
                        expiry,
                        der(SEQUENCE, ALTERNATIVE_NAMES, der(0x04, list))));
    }

    /** Writes PEM files for a side that shows a certificate and trusts this authority. */
    public TlsOptions write(Issued own, Path certificateFile, Path keyFile, Path authorityFile) {
        try {
            Files.writeString(certificateFile, pem("CERTIFICATE", own.certificate.getEncoded()));
            Files.writeString(keyFile, pem("PRIVATE KEY", own.key.getEncoded()));
            Files.writeString(authorityFile, pem("CERTIFICATE", certificate.getEncoded()));
            return TlsOptions.ofPem(certificateFile, keyFile, authorityFile);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    /** Writes {@code cert.pem}, {@code key.pem} and {@code ca.pem}. */
    public TlsOptions write(Issued own, Path folder) {
        return write(own, folder.resolve("cert.pem"), folder.resolve("key.pem"), folder.resolve("ca.pem"));
    }

    /** Returns a PKCS#12 store with this authority as a trusted entry, and a key if one is given. */
    public KeyStore store(@Nullable Issued own, char[] password) throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        store.setCertificateEntry("authority", certificate);
        if (own != null) {
            store.setKeyEntry("own", own.key, password, new X509Certificate[] {own.certificate});
        }
        return store;
    }

    /** Returns a context with the JDK's own managers. */
    public SSLContext context(@Nullable Issued own) throws GeneralSecurityException, IOException {
        KeyStore store = store(own, new char[0]);
        var shown = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        shown.init(store, new char[0]);
        var trusted = TrustManagerFactory.getInstance("PKIX");
        trusted.init(store(null, new char[0]));
        SSLContext context = SSLContext.getInstance("TLSv1.3");
        context.init(shown.getKeyManagers(), trusted.getTrustManagers(), null);
        return context;
    }

    private X509Certificate sign(X500Principal subject, KeyPair own, Instant expiry, byte[] extension) {
        byte[] body = der(
                SEQUENCE,
                VERSION_3,
                der(0x02, serial().toByteArray()),
                ECDSA_WITH_SHA256,
                name.getEncoded(),
                der(SEQUENCE, time(Instant.now().minus(DAY)), time(expiry)),
                subject.getEncoded(),
                own.getPublic().getEncoded(),
                der(0xA3, der(SEQUENCE, extension)));
        try {
            var signer = Signature.getInstance("SHA256withECDSA");
            signer.initSign(keys.getPrivate());
            signer.update(body);
            byte[] signed = der(SEQUENCE, body, ECDSA_WITH_SHA256, der(0x03, new byte[1], signer.sign()));
            return (X509Certificate)
                    CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(signed));
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    private static KeyPair newKeys() {
        try {
            var generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    private static BigInteger serial() {
        return new BigInteger(63, new SecureRandom());
    }

    private static byte[] generalName(String name) {
        String value = name.substring(name.indexOf(':') + 1);
        return name.startsWith("IP:")
                ? der(0x87, InetAddress.ofLiteral(value).getAddress())
                : der(name.startsWith("DNS:") ? 0x82 : 0x86, value.getBytes(StandardCharsets.US_ASCII));
    }

    private static byte[] time(Instant time) {
        return der(0x17, TIME.format(time).getBytes(StandardCharsets.US_ASCII));
    }

    private static byte[] der(int tag, byte[]... parts) {
        int length = Stream.of(parts).mapToInt(part -> part.length).sum();
        var out = new ByteArrayOutputStream();
        out.write(tag);
        if (length > 0xFF) {
            out.write(0x82);
            out.write(length >> 8);
        } else if (length > 0x7F) {
            out.write(0x81);
        }
        out.write(length);
        Stream.of(parts).forEach(out::writeBytes);
        return out.toByteArray();
    }

    private static String pem(String label, byte[] bytes) {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes);
        return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n";
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }
}

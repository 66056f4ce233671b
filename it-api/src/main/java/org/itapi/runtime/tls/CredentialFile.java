package org.itapi.runtime.tls;

import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.itapi.ItException;
import org.itapi.Status;

/** The contents of one file, read as PEM (RFC 7468). Text between the blocks, and white space in them, is ignored. */
final class CredentialFile {
    private static final int MOST_BYTES = 4 << 20;
    private static final Pattern BEGIN = Pattern.compile("-----BEGIN ([A-Z0-9 ]{1,40})-----");

    private record Block(String label, String body) {}

    final Path path;
    final byte[] bytes;

    CredentialFile(Path path, byte[] bytes) {
        this.path = path;
        this.bytes = bytes;
    }

    static CredentialFile read(Path path) {
        // Unlike a channel, this stream survives an interrupt.
        try (var in = new FileInputStream(path.toFile())) {
            var file = new CredentialFile(path, in.readNBytes(MOST_BYTES + 1));
            if (file.bytes.length > MOST_BYTES) {
                throw file.unusable("is over 4 MiB long. Name a file of certificates or keys.");
            }
            return file;
        } catch (IOException e) {
            throw new ItException(
                    Files.exists(path) && !Files.isReadable(path) ? Status.PERMISSION_DENIED : Status.STORAGE_ERROR,
                    "Cannot read %s for TLS. Check the file's name and permissions.".formatted(e.getMessage()),
                    e);
        }
    }

    boolean isSameAs(CredentialFile other) {
        return Arrays.equals(bytes, other.bytes);
    }

    List<X509Certificate> certificates() {
        var certificates = new ArrayList<X509Certificate>();
        for (Block block : blocks()) {
            if (block.label.equals("CERTIFICATE")) {
                try {
                    certificates.add((X509Certificate) CertificateFactory.getInstance("X.509")
                            .generateCertificate(new ByteArrayInputStream(decode(block))));
                } catch (CertificateException e) {
                    throw unusable("has a damaged certificate, number %d. Check it with: openssl x509 -text -in %s"
                            .formatted(certificates.size() + 1, path));
                }
            }
        }
        if (certificates.isEmpty()) {
            throw unusable(
                    "has no line '-----BEGIN CERTIFICATE-----' in ASCII. Name a PEM file of certificates, or convert this one: openssl x509 -in %s -out cert.pem"
                            .formatted(path));
        }
        return certificates;
    }

    /** Returns the one private key, in PKCS#8. */
    byte[] privateKey() {
        List<Block> keys = blocks().stream()
                .filter(block -> block.label.endsWith("PRIVATE KEY"))
                .toList();
        String convert = "openssl pkcs8 -topk8 -nocrypt -in %s -out key-pkcs8.pem".formatted(path);
        if (keys.isEmpty()) {
            throw unusable(
                    "has no line '-----BEGIN PRIVATE KEY-----' in ASCII. Name the key's PEM file, or convert a binary key: %s -inform DER"
                            .formatted(convert));
        }
        if (keys.size() > 1) {
            throw unusable("has %d private keys. Keep only the certificate's.".formatted(keys.size()));
        }
        String label = keys.getFirst().label;
        if (!label.equals("PRIVATE KEY")) {
            throw unusable("has a key in the form '%s', and the JDK reads only unencrypted PKCS#8. Convert it: %s%s"
                    .formatted(
                            label,
                            label.startsWith("OPENSSH") ? "ssh-keygen -p -m PKCS8 -f " + path + "; " : "",
                            convert));
        }
        return decode(keys.getFirst());
    }

    /** Returns the first line. */
    char[] password() {
        String text = new String(bytes, StandardCharsets.UTF_8).replace("\uFEFF", "");
        return text.lines().findFirst().orElse("").toCharArray();
    }

    ItException unusable(String why) {
        return new ItException(Status.INVALID_ARGUMENT, "The TLS file " + path + " " + why);
    }

    private List<Block> blocks() {
        String text = new String(bytes, StandardCharsets.ISO_8859_1);
        var blocks = new ArrayList<Block>();
        Matcher begin = BEGIN.matcher(text);
        for (int at = 0; begin.find(at); ) {
            String last = "-----END " + begin.group(1) + "-----";
            at = text.indexOf(last, begin.end());
            if (at < 0) {
                throw unusable("lacks its line '%s'. Copy the whole file again.".formatted(last));
            }
            blocks.add(new Block(begin.group(1), text.substring(begin.end(), at)));
        }
        return blocks;
    }

    private byte[] decode(Block block) {
        try {
            return Base64.getDecoder().decode(block.body.replaceAll("\\s", ""));
        } catch (IllegalArgumentException _) {
            throw unusable("has a %s that is not Base64. Copy the file again.".formatted(block.label));
        }
    }
}

package org.itapi.runtime.tls;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.UnrecoverableKeyException;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedKeyManager;
import org.itapi.ItException;
import org.itapi.Status;
import org.jspecify.annotations.Nullable;

/**
 * One key with its certificates, as a key manager. The JDK's own shows nothing to a peer that lists other authorities, and
 * the peer would then report a missing certificate where the cause is an unknown authority.
 */
final class Credentials extends X509ExtendedKeyManager {
    private static final String ALIAS = "itapi";
    /** Our connects resume no session, so a cache would only hold memory. */
    private static final int CACHED_SESSIONS = 16;

    private final PrivateKey key;
    private final List<X509Certificate> chain;

    private Credentials(PrivateKey key, List<X509Certificate> chain) {
        this.key = key;
        this.chain = chain;
    }

    static SSLContext ofPem(CredentialFile certificates, CredentialFile keyFile, CredentialFile authorities) {
        List<X509Certificate> chain = certificates.certificates();
        PublicKey certified = chain.getFirst().getPublicKey();
        var encoded = new PKCS8EncodedKeySpec(keyFile.privateKey());
        PrivateKey key;
        try {
            key = KeyFactory.getInstance(certified.getAlgorithm()).generatePrivate(encoded);
            key = belongTogether(key, certified) ? key : null;
        } catch (GeneralSecurityException | RuntimeException _) {
            key = null;
        }
        if (key == null) {
            throw keyFile.unusable(
                    "is not the key of the first certificate in %s, or is of a kind that the JDK lacks. Put this side's certificate first, and compare: openssl pkey -pubout -in %s; openssl x509 -pubkey -noout -in %s"
                            .formatted(certificates.path, keyFile.path, certificates.path));
        }
        return new Credentials(key, chain).trusting(authorities.certificates());
    }

    static SSLContext ofStore(CredentialFile file, char[] password, @Nullable CredentialFile authorities) {
        var own = new ArrayList<Credentials>();
        var trusted = new ArrayList<X509Certificate>();
        try {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(new ByteArrayInputStream(file.bytes), password);
            for (String alias : Collections.list(store.aliases())) {
                if (store.isCertificateEntry(alias)) {
                    trusted.add((X509Certificate) store.getCertificate(alias));
                } else if (store.getKey(alias, password) instanceof PrivateKey key
                        && store.getCertificate(alias) != null) {
                    own.add(new Credentials(
                            key,
                            Arrays.stream(store.getCertificateChain(alias))
                                    .map(X509Certificate.class::cast)
                                    .toList()));
                }
            }
        } catch (IOException | GeneralSecurityException | RuntimeException e) {
            throw file.unusable(
                    e instanceof UnrecoverableKeyException || e.getCause() instanceof UnrecoverableKeyException
                            ? "does not open with that password. Give the store's own."
                            : "is no PKCS#12 store that the JDK can read. Make one: openssl pkcs12 -export -in cert.pem -inkey key.pem -out store.p12");
        }
        if (own.size() != 1) {
            throw file.unusable("has %d private keys with certificates. Give a store with one.".formatted(own.size()));
        }
        if (authorities == null && trusted.isEmpty()) {
            throw file.unusable(
                    "has no trusted entry. Name a PEM file of authorities too, or add one: keytool -importcert -file ca.pem -keystore "
                            + file.path);
        }
        return own.getFirst().trusting(authorities == null ? trusted : authorities.certificates());
    }

    private static boolean belongTogether(PrivateKey key, PublicKey certified) throws GeneralSecurityException {
        if (key instanceof RSAKey own && certified instanceof RSAKey theirs) {
            return own.getModulus().equals(theirs.getModulus());
        }
        var signature = Signature.getInstance(key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : key.getAlgorithm());
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(certified);
        return signature.verify(signed);
    }

    private SSLContext trusting(List<X509Certificate> authorities) {
        try {
            KeyStore anchors = KeyStore.getInstance("PKCS12");
            anchors.load(null, null);
            for (X509Certificate authority : authorities) {
                anchors.setCertificateEntry("authority " + anchors.size(), authority);
            }
            var trust = TrustManagerFactory.getInstance("PKIX");
            trust.init(anchors);
            SSLContext context = SSLContext.getInstance("TLSv1.3");
            context.init(new KeyManager[] {this}, trust.getTrustManagers(), null);
            context.getClientSessionContext().setSessionCacheSize(CACHED_SESSIONS);
            context.getServerSessionContext().setSessionCacheSize(CACHED_SESSIONS);
            return context;
        } catch (IOException | GeneralSecurityException e) {
            throw new ItException(
                    Status.UNSUPPORTED, "This JVM cannot set up TLS 1.3. Check its security providers.", e);
        }
    }

    @Override
    public String chooseEngineClientAlias(String[] keyTypes, Principal @Nullable [] issuers, SSLEngine engine) {
        return ALIAS;
    }

    @Override
    public String chooseEngineServerAlias(String keyType, Principal @Nullable [] issuers, SSLEngine engine) {
        return ALIAS;
    }

    @Override
    public String chooseClientAlias(String[] keyTypes, Principal @Nullable [] issuers, Socket socket) {
        return ALIAS;
    }

    @Override
    public String chooseServerAlias(String keyType, Principal @Nullable [] issuers, Socket socket) {
        return ALIAS;
    }

    @Override
    public String[] getClientAliases(String keyType, Principal @Nullable [] issuers) {
        return new String[] {ALIAS};
    }

    @Override
    public String[] getServerAliases(String keyType, Principal @Nullable [] issuers) {
        return new String[] {ALIAS};
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
        return chain.toArray(X509Certificate[]::new);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
        return key;
    }
}

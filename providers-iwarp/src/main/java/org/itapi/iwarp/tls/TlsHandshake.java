package org.itapi.iwarp.tls;

import java.nio.ByteBuffer;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSession;
import org.itapi.Failure;
import org.itapi.PeerIdentity;
import org.itapi.TlsOptions;
import org.jspecify.annotations.Nullable;

/**
 * The slow part of TLS: files, keys, signatures and chain checks. Each run, on a worker, takes the records that have
 * arrived and makes those that are due. It touches no socket. Nobody else may use it, or its buffers, while it is busy.
 */
final class TlsHandshake implements Runnable {
    static final String PROTOCOL = "itapi-mpa/1";

    final RecordBuffer in = new RecordBuffer();
    final RecordBuffer out = new RecordBuffer();
    volatile boolean busy;

    @Nullable
    SSLEngine engine;

    @Nullable
    Failure failure;

    /** Set when the handshake is done. */
    @Nullable
    PeerIdentity identity;

    @Nullable
    X509Certificate own;

    private final TlsOptions options;
    private final @Nullable String server;
    private final TlsFailures failures;
    private final Runnable wake;

    /** @param server the host that a client was told to reach, or null for the server's role */
    TlsHandshake(TlsOptions options, @Nullable String server, TlsFailures failures, Runnable wake) {
        this.options = options;
        this.server = server;
        this.failures = failures;
        this.wake = wake;
    }

    boolean isClient() {
        return server != null;
    }

    @Override
    public void run() {
        try {
            SSLEngine running = engine == null ? start() : engine;
            engine = running;
            if (advance(running)) {
                finish(running);
            }
        } catch (SSLException | RuntimeException | Error e) {
            failure = failures.of(e, own);
            if (engine != null) {
                TlsLayer.wrapLastWords(engine, out);
            }
        } finally {
            in.park();
            out.park();
            busy = false;
            wake.run();
        }
    }

    private SSLEngine start() throws SSLException {
        // With no host, the engine resumes no session, so each connect checks the listener's certificate anew.
        SSLEngine made = options.context().createSSLEngine();
        made.setUseClientMode(isClient());
        SSLParameters parameters = made.getSSLParameters();
        parameters.setProtocols(new String[] {"TLSv1.3"});
        parameters.setApplicationProtocols(new String[] {PROTOCOL});
        parameters.setNeedClientAuth(true);
        if (server != null && server.matches("([a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?\\.){1,16}[a-zA-Z]{1,63}")) {
            parameters.setServerNames(List.of(new SNIHostName(server)));
        }
        made.setSSLParameters(parameters);
        made.beginHandshake();
        return made;
    }

    /** Returns true if the handshake is done, and false if it needs more records. */
    private boolean advance(SSLEngine running) throws SSLException {
        while (true) {
            noteOwnCertificate(running.getHandshakeSession());
            switch (running.getHandshakeStatus()) {
                case NEED_TASK ->
                    Objects.requireNonNull(running.getDelegatedTask()).run();
                case NEED_WRAP -> TlsLayer.wrapOwn(running, out);
                case NEED_UNWRAP, NEED_UNWRAP_AGAIN -> {
                    if (!in.hasRecord()) {
                        return false;
                    }
                    SSLEngineResult result = running.unwrap(in.bytes(), ByteBuffer.allocate(in.length()));
                    if (result.getStatus() != SSLEngineResult.Status.OK || result.bytesProduced() > 0) {
                        throw new SSLException("it sent data or closed in the middle of the handshake");
                    }
                }
                case FINISHED, NOT_HANDSHAKING -> {
                    // After a task has failed, the engine may keep the error for its next call.
                    TlsLayer.wrapOwn(running, out);
                    return true;
                }
            }
        }
    }

    private void finish(SSLEngine running) throws SSLException {
        noteOwnCertificate(running.getSession());
        var proved = PeerIdentity.of(Arrays.stream(running.getSession().getPeerCertificates())
                .map(X509Certificate.class::cast)
                .toList());
        // The trust manager sees no resumed session, and checks no dates of a certificate that is itself trusted.
        CertificateException dates =
                TlsFailures.datesFault(proved.certificates().getFirst());
        if (dates == null && PROTOCOL.equals(running.getApplicationProtocol())) {
            identity = proved;
        } else {
            failure = dates != null ? failures.expired(dates) : failures.wrongProtocol();
            out.clear();
        }
    }

    private void noteOwnCertificate(@Nullable SSLSession session) {
        Certificate[] shown = session == null ? null : session.getLocalCertificates();
        if (shown != null && shown.length > 0 && shown[0] instanceof X509Certificate first) {
            own = first;
        }
    }
}

package org.itapi.iwarp.tls;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.itapi.runtime.jvm.Daemons;

/** The threads of one adapter that run handshakes. The queue holds each unfinished handshake once at most. */
public final class TlsWorkers {
    /** More than one even on a small host, since a trust manager may wait for a revocation list. */
    private static final int THREADS = Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 4, 16);

    private final ThreadPoolExecutor pool = new ThreadPoolExecutor(
            THREADS,
            THREADS,
            5,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Daemons.numbered("itapi-iwarp-tls-"),
            new ThreadPoolExecutor.DiscardPolicy());

    public TlsWorkers() {
        pool.allowCoreThreadTimeOut(true);
    }

    void run(TlsHandshake handshake) {
        handshake.busy = true;
        pool.execute(handshake);
    }

    void forget(TlsHandshake handshake) {
        pool.remove(handshake);
    }

    public void close() {
        pool.shutdownNow();
    }
}

package org.itapi.sockets.core;

import java.net.InetSocketAddress;
import java.net.SocketException;
import org.itapi.ConnectionRequest;
import org.itapi.ItException;
import org.jspecify.annotations.Nullable;

/** A peer's valid request to connect. Answer it once. */
public final class Request {
    private final Hub hub;
    private final ConnectionRequest request;
    private final Handshake greeting;

    Request(Hub hub, ConnectionRequest request) {
        this.hub = hub;
        this.request = request;
        greeting = Handshake.parse(request.privateData());
    }

    public InetSocketAddress localAddress() {
        return request.info().localAddress();
    }

    public InetSocketAddress remoteAddress() {
        return request.info().remoteAddress();
    }

    /** Returns a connection that is ready for use, driven by a poller or else by itself. */
    public Connection accept(@Nullable SharedPoller poller) throws SocketException {
        boolean answered = false;
        try {
            Connection connection = hub.open(remoteAddress(), hub.settings().receiveBuffer(), poller);
            connection.accept(request, greeting);
            answered = true;
            return connection;
        } catch (ItException e) {
            throw new SocketException(e.getMessage(), e);
        } finally {
            if (!answered) {
                reject();
            }
        }
    }

    public void reject() {
        reject(request);
    }

    static void reject(ConnectionRequest request) {
        try {
            request.reject();
        } catch (ItException over) {
            // It has timed out, or its listener is closed.
        }
    }
}

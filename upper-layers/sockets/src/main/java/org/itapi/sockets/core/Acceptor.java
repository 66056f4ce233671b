package org.itapi.sockets.core;

import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.ArrayDeque;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.itapi.ConnectionRequest;
import org.itapi.EventDispatcher;
import org.itapi.ItException;
import org.jspecify.annotations.Nullable;

/**
 * A listener. As with TCP, peers are connected and may write before the application accepts them, up to the backlog. Further
 * ones wait unanswered for a place in it. Any thread may use it.
 */
public final class Acceptor implements AutoCloseable {
    private static final int MOST_WAITING = 4096;

    private final Hub hub;
    private final int backlog;
    private final EventDispatcher<ConnectionRequest> requests;
    private final InetSocketAddress address;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final Notices notices = new Notices(lock);
    private final ArrayDeque<Request> waiting = new ArrayDeque<>();
    private final ArrayDeque<Connection> accepted = new ArrayDeque<>();
    private int receiveBuffer;
    private boolean closed;

    Acceptor(Hub hub, InetSocketAddress address, int backlog) {
        this.hub = hub;
        this.backlog = backlog;
        receiveBuffer = hub.settings().receiveBuffer();
        requests = hub.adapter().createRequestDispatcher(MOST_WAITING);
        try {
            this.address = hub.adapter()
                    .listen(address, requests, hub.settings().listen())
                    .address();
            requests.attachCallback(this::arrived);
        } catch (RuntimeException e) {
            requests.close();
            throw e;
        }
    }

    public InetSocketAddress address() {
        return address;
    }

    /** Sets what is called when a peer arrives, on a thread of the SDK. */
    public void setListener(@Nullable Runnable listener) {
        locked(() -> notices.setListener(listener));
    }

    /** Sets the limit on unread bytes for the connections that come from now on. */
    public void setReceiveBuffer(int bytes) {
        locked(() -> receiveBuffer = bytes);
    }

    /** Returns the next connection, if there is one. */
    public @Nullable Connection poll() throws SocketException {
        lock.lock();
        try {
            requireOpen();
            Connection connection = accepted.poll();
            fillBacklog();
            return connection;
        } finally {
            lock.unlock();
        }
    }

    /** Returns the next unanswered request, if there is one. For a backlog of 0. */
    public @Nullable Request pollRequest() throws SocketException {
        lock.lock();
        try {
            requireOpen();
            return waiting.poll();
        } finally {
            lock.unlock();
        }
    }

    /** Waits for the next connection, and returns null if the time passes. Only a virtual thread can be interrupted. */
    public @Nullable Connection take(long timeoutNs) throws SocketException, InterruptedException {
        long start = System.nanoTime();
        boolean interrupted = false;
        lock.lock();
        try {
            while (true) {
                Connection connection = poll();
                long left = timeoutNs - (System.nanoTime() - start);
                if (connection != null || left <= 0) {
                    return connection;
                }
                interrupted |=
                        Interrupts.sleep(changed, left, Thread.currentThread().isVirtual());
            }
        } finally {
            lock.unlock();
            Interrupts.restore(interrupted);
        }
    }

    /** Stops listening, and resets the connections that nobody has taken. */
    @Override
    public void close() {
        locked(() -> {
            closed = true;
            accepted.forEach(Connection::abort);
            accepted.clear();
            waiting.clear();
            changed.signalAll();
            notices.ready();
        });
        requests.close();
        hub.forget(this);
    }

    private void arrived(ConnectionRequest raw) {
        Request request;
        try {
            request = new Request(hub, raw);
        } catch (ItException e) {
            Errors.LOG.log(System.Logger.Level.DEBUG, "A request was turned away.", e);
            Request.reject(raw);
            return;
        }
        locked(() -> {
            if (closed) {
                return;
            }
            // Requests that timed out no longer count in the dispatcher, so they could pile up here.
            if (waiting.size() == MOST_WAITING) {
                waiting.remove().reject();
            }
            waiting.add(request);
            fillBacklog();
            notices.ready();
        });
    }

    private void fillBacklog() {
        while (accepted.size() < backlog && !waiting.isEmpty()) {
            try {
                Connection connection = waiting.remove().accept(null);
                connection.setReceiveBuffer(receiveBuffer);
                accepted.add(connection);
                changed.signalAll();
            } catch (SocketException e) {
                Errors.LOG.log(
                        System.Logger.Level.WARNING, "A peer of {0} was not accepted: {1}", address, e.getMessage());
            }
        }
    }

    private void requireOpen() throws SocketException {
        if (closed) {
            throw Errors.closed();
        }
    }

    private void locked(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }
}

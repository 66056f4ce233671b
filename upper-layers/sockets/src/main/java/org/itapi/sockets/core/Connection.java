package org.itapi.sockets.core;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.itapi.CompletionView;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream with one-sided operations, for any threads: a {@link Session} behind a lock, with waiting and a readiness
 * listener. Calls that take a timeout block, and of those only a virtual thread's can be interrupted, as in the JDK.
 */
public final class Connection {
    /** A timeout that never passes. */
    public static final long FOREVER = Long.MAX_VALUE;

    private final Hub hub;
    private final InetSocketAddress remote;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final Notices notices = new Notices(lock);
    private final Driver driver;
    private final Session session;
    private final BooleanSupplier readable;
    private final BooleanSupplier writable;
    private final Runnable settleInLoop = this::settleInLoop;
    private boolean wantsRead = true;
    private boolean wantsWrite;
    private boolean touched;
    private boolean trimming;

    /** Whether anything has happened since the last look for idleness. */
    private boolean active;

    Connection(Hub hub, InetSocketAddress remote, int receiveBuffer, @Nullable SharedPoller poller) {
        this.hub = hub;
        this.remote = remote;
        lock.lock();
        try {
            Driver shared = poller == null ? null : poller.join(this);
            driver = shared != null
                    ? shared
                    : new OwnDriver(
                            this,
                            lock,
                            hub.adapter().createCompletionDispatcher(StreamProtocol.COMPLETIONS),
                            hub.attendance);
            session = new Session(hub, driver, this, receiveBuffer, notices);
            readable = session::isReadable;
            writable = session::isWritable;
        } finally {
            lock.unlock();
        }
    }

    public InetSocketAddress remoteAddress() {
        return remote;
    }

    /** Returns this side's address, once it is connected. */
    public @Nullable InetSocketAddress localAddress() {
        return session.localAddress();
    }

    /**
     * Sets what is called when the connect has ended, when a read that left nothing would find more, when a write that fell
     * short could go on, and when the connection has ended. It may be called without cause.
     */
    public void setListener(@Nullable Runnable listener) {
        update(() -> {
            notices.setListener(listener);
            if (session.isOpen()) {
                driver.standBy();
            }
        });
    }

    /** Sets the limit on unread bytes. */
    public void setReceiveBuffer(int bytes) {
        update(() -> session.setReceiveBuffer(bytes));
    }

    /** Tells whether the connect has succeeded, and throws if it has failed. */
    public boolean finishConnect() throws SocketException {
        lock.lock();
        try {
            return session.finishConnect();
        } finally {
            lock.unlock();
        }
    }

    /** Waits until the connect has succeeded, and throws if it has failed. */
    public void awaitConnect() throws SocketException, InterruptedException {
        lock.lock();
        try {
            await(() -> !session.isConnecting(), FOREVER, Thread.currentThread().isVirtual());
            session.finishConnect();
        } finally {
            lock.unlock();
        }
    }

    /** Reads what is there, and returns how much, or -1 at the end of the stream. */
    public int read(ByteBuffer sink) throws SocketException {
        lock.lock();
        try {
            wantsRead = false;
            pollUnless(readable);
            int count = session.read(sink);
            wantsRead = count >= 0 && session.available() == 0;
            settle();
            return count;
        } finally {
            lock.unlock();
        }
    }

    /** Waits for a byte or more, and returns how many, or -1 at the end of the stream. */
    public int read(ByteBuffer sink, long timeoutNs) throws IOException, InterruptedException {
        lock.lock();
        try {
            if (!await(readable, timeoutNs, Thread.currentThread().isVirtual())) {
                throw new SocketTimeoutException("Read timed out");
            }
            int count = session.read(sink);
            settle();
            return count;
        } finally {
            lock.unlock();
        }
    }

    /**
     * Returns how many bytes wait, or -1 if a read would give the end of the stream or an exception. After 0, the listener is
     * called when that changes. It does none of the adapter's work.
     */
    public int peek() {
        lock.lock();
        try {
            wantsRead = !session.isReadable();
            return wantsRead || session.available() > 0 ? session.available() : -1;
        } finally {
            lock.unlock();
        }
    }

    public int available() throws SocketException {
        lock.lock();
        try {
            pollUnless(readable);
            session.requireUnclosed();
            return session.available();
        } finally {
            lock.unlock();
        }
    }

    /** Writes what the peer has room for, and returns how much. Short buffers travel together. */
    public long write(ByteBuffer[] sources, int offset, int count) throws SocketException {
        long length = 0;
        for (int i = offset; i < offset + count; i++) {
            length += sources[i].remaining();
        }
        lock.lock();
        try {
            wantsWrite = false;
            long done = session.write(sources, offset, length);
            if (done < length) {
                pollUnless(writable);
                done += session.isBroken() ? 0 : session.write(sources, offset, length - done);
            }
            wantsWrite = done < length;
            settle();
            return done;
        } finally {
            lock.unlock();
        }
    }

    /** Writes all of a buffer, for as long as that takes. Another thread's bytes may come in between. */
    public void writeFully(ByteBuffer source) throws SocketException, InterruptedException {
        ByteBuffer[] sources = {source};
        lock.lock();
        try {
            while (true) {
                session.write(sources, 0, source.remaining());
                settle();
                if (!source.hasRemaining()) {
                    return;
                }
                await(writable, FOREVER, Thread.currentThread().isVirtual());
            }
        } finally {
            lock.unlock();
        }
    }

    /** Ends this side's reading. What the peer sends from now on is dropped. */
    public void shutdownInput() {
        update(session::shutdownInput);
    }

    /** Ends this side's stream, after the bytes written so far. */
    public void shutdownOutput() {
        update(session::shutdownOutput);
    }

    /** Closes in order, without waiting: the peer reads what was written, and then the end of the stream. */
    public void close() {
        update(session::close);
    }

    /** Closes at once. The peer's reads fail. */
    public void abort() {
        update(session::abort);
    }

    /** Waits until a closed connection's last bytes have left. */
    public void linger(long timeoutNs) {
        lock.lock();
        try {
            await(() -> !session.isClosing(), timeoutNs, false);
        } catch (InterruptedException e) {
            throw new AssertionError("This wait puts interrupts aside", e);
        } finally {
            lock.unlock();
        }
    }

    /** Makes a region in the zone that this connection's peer reaches. It is closed with the connection. */
    public LocalMemoryRegion expose(Function<ProtectionZone, LocalMemoryRegion> maker) throws SocketException {
        lock.lock();
        try {
            return session.expose(maker);
        } finally {
            lock.unlock();
        }
    }

    /** Starts a Read, a Write or an atomic operation whose arguments have been checked. */
    public Transfer transfer(
            Operation operation, RemoteBuffer target, MemorySegment local, long operand, long expected) {
        var transfer = new Transfer(this, operation, target, local, operand, expected);
        attendTo(transfer, () -> {
            session.transfer(transfer);
            settle();
            if (!transfer.isOver()) {
                driver.reap();
            }
            if (!transfer.isOver()) {
                driver.standBy();
            }
        });
        return transfer;
    }

    /** Does the connection's work until a transfer is over, the time has passed, or the thread is interrupted. */
    void help(Transfer transfer, long timeoutNs) {
        attendTo(transfer, () -> {
            try {
                await(transfer::isOver, timeoutNs, true);
            } catch (InterruptedException e) {
                // The flag is set, and the future's own wait deals with it.
            }
        });
    }

    void abandon(Transfer transfer) {
        update(transfer::abandon);
    }

    void connect(ConnectOptions options) {
        update(() -> session.connect(remote, options));
    }

    void accept(ConnectionRequest request, Handshake greeting) {
        update(() -> session.accept(request, greeting));
    }

    void changed(ConnectionEvent event) {
        update(() -> session.changed(event));
    }

    /** Takes a completion, under the lock. */
    void completed(CompletionView completion) {
        session.completed(completion);
    }

    /** Takes a completion from a shared poller, and tells whether it is the first since {@link #settleAndServe}. */
    boolean completedInLoop(CompletionView completion) {
        lock.lock();
        try {
            session.completed(completion);
            boolean first = !touched;
            touched = true;
            return first;
        } finally {
            lock.unlock();
        }
    }

    void settleAndServe() {
        notices.serve(settleInLoop);
    }

    /** Does some work under the lock, on a thread that may then run the application's code. */
    void serve(Runnable work) {
        notices.serve(work);
    }

    /** Tells whether somebody expects to hear of completions without asking. */
    boolean isExpectant() {
        return notices.hasListener() || session.isExpectant();
    }

    /** Ends the connection with a cause, under the lock. */
    void fail(ItException cause) {
        session.fail(cause);
        settle();
    }

    /** Follows every change, under the lock: posts what is due, and tells whoever waits. */
    void settle() {
        session.advance();
        active = true;
        changed.signalAll();
        driver.changed();
        if (notices.hasListener()) {
            noteReadiness();
        }
        if (!trimming && session.holdsExtra()) {
            trimming = true;
            hub.trimming.add(this::trimIfIdle);
        }
    }

    private void settleInLoop() {
        touched = false;
        settle();
    }

    private void noteReadiness() {
        if (wantsRead && session.isReadable()) {
            wantsRead = false;
            notices.ready();
        }
        if (wantsWrite && session.isWritable()) {
            wantsWrite = false;
            notices.ready();
        }
    }

    private boolean trimIfIdle() {
        if (!lock.tryLock()) {
            return true;
        }
        try {
            if (!active) {
                driver.nudge();
                session.trim();
                settle();
            }
            active = false;
            trimming = session.holdsExtra();
            return trimming;
        } finally {
            lock.unlock();
        }
    }

    private void pollUnless(BooleanSupplier ready) {
        if (session.isOpen() && !ready.getAsBoolean()) {
            driver.poll();
        }
    }

    /** Waits under the lock, which it lets go of meanwhile. Returns false if the time passed. */
    private boolean await(BooleanSupplier ready, long timeoutNs, boolean interruptible) throws InterruptedException {
        if (ready.getAsBoolean()) {
            return true;
        }
        long start = timeoutNs == FOREVER ? 0 : System.nanoTime();
        boolean interrupted = false;
        try {
            for (long left = timeoutNs; left > 0; ) {
                boolean led = session.isOpen() && driver.await(ready, left);
                if (!ready.getAsBoolean() && (!led || Thread.currentThread().isInterrupted())) {
                    interrupted |= Interrupts.sleep(changed, left, interruptible);
                }
                if (ready.getAsBoolean()) {
                    return true;
                }
                left = remaining(start, timeoutNs);
            }
            // This process may have been paused while the bytes came.
            pollUnless(ready);
            return ready.getAsBoolean();
        } finally {
            // If this thread led, another must now.
            changed.signalAll();
            if (session.isOpen() && isExpectant()) {
                driver.standBy();
            }
            Interrupts.restore(interrupted);
        }
    }

    private static long remaining(long start, long timeoutNs) {
        return timeoutNs == FOREVER ? FOREVER : timeoutNs - (System.nanoTime() - start);
    }

    /** Does some work under the lock, and publishes the transfer's outcome on this thread if it has one by then. */
    private void attendTo(Transfer transfer, Runnable work) {
        boolean finished;
        lock.lock();
        transfer.waiters++;
        try {
            work.run();
        } finally {
            transfer.waiters--;
            finished = transfer.hasOutcome();
            lock.unlock();
        }
        if (finished) {
            transfer.publish();
        }
    }

    private void update(Runnable change) {
        lock.lock();
        try {
            change.run();
            settle();
        } finally {
            lock.unlock();
        }
    }
}

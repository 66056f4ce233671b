package org.itapi.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import org.itapi.runtime.jvm.PerThread;
import org.itapi.shm.Libc.Call;
import org.jspecify.annotations.Nullable;

/** A non-blocking Unix socket that keeps message boundaries and passes one descriptor a message. Its owner serializes calls. */
final class UnixSocket {
    private static final int AF_UNIX = 1;
    private static final int SOCK_SEQPACKET = 5;
    private static final int SOL_SOCKET = 1;
    private static final int SO_PEERCRED = 17;
    private static final int SO_PEERPIDFD = 77;
    private static final int SIOCOUTQ = 0x5411;
    private static final int SCM_RIGHTS = 1;
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int MSG_CMSG_CLOEXEC = 0x40000000;
    private static final int BACKLOG = 4096;
    private static final MemorySegment BELL = Arena.global().allocateFrom(JAVA_BYTE, ControlMessages.BELL);

    /** Room for one message: a msghdr, its iovec, a cmsghdr with one descriptor, and the bytes. */
    static final class Envelope {
        private static final long IOVEC = 56;
        private static final long CONTROL = 72;
        private static final long BYTES = 96;
        /** CMSG_LEN(sizeof(int)). With no more room than that, the kernel closes any further descriptors itself. */
        private static final long CONTROL_LENGTH = 20;

        private static final PerThread<Envelope> OWN = new PerThread<>(() -> new Envelope(Arena.ofAuto()));

        private final MemorySegment memory;
        private int length;
        private int descriptor = -1;

        Envelope(Arena arena) {
            memory = arena.allocate(BYTES + ControlMessages.LONGEST, 8);
            memory.set(JAVA_LONG, 16, memory.address() + IOVEC);
            memory.set(JAVA_LONG, 24, 1);
            memory.set(JAVA_LONG, 32, memory.address() + CONTROL);
            memory.set(JAVA_LONG, IOVEC, memory.address() + BYTES);
        }

        static Envelope ofThisThread() {
            return OWN.get();
        }

        boolean isBell() {
            return length == 1 && memory.get(JAVA_BYTE, BYTES) == ControlMessages.BELL;
        }

        byte[] bytes() {
            return memory.asSlice(BYTES, length).toArray(JAVA_BYTE);
        }

        /** Returns the descriptor that came with the message, or -1. It is the caller's to close. */
        int descriptor() {
            return descriptor;
        }

        private long prepare(long bytes, boolean control) {
            memory.set(JAVA_LONG, IOVEC + 8, bytes);
            memory.set(JAVA_LONG, 40, control ? CONTROL_LENGTH : 0);
            return memory.address();
        }
    }

    /** The peer's process and user when it connected or listened, as this process's namespaces number them. */
    record Credentials(int process, int user) {}

    /** What a receive found. */
    enum Arrival {
        MESSAGE,
        NOTHING,
        END
    }

    private Epoll epoll;
    private int descriptor;
    private @Nullable Runnable handler;
    private int slot;

    private UnixSocket(Epoll epoll, int descriptor) {
        this.epoll = epoll;
        this.descriptor = descriptor;
    }

    static UnixSocket open(Epoll epoll) {
        int made = Call.SOCKET.run(AF_UNIX, SOCK_SEQPACKET | Libc.NONBLOCK | Libc.CLOEXEC, 0);
        return new UnixSocket(epoll, (int) Call.SOCKET.check(made, "open a socket"));
    }

    /** Binds to a port's name and listens, or returns false if the name is taken. */
    boolean listen(int port) {
        int result = withName(Call.BIND, port);
        if (result == -Libc.EADDRINUSE) {
            return false;
        }
        Call.BIND.check(result, "listen on port " + port);
        Call.LISTEN.check(Call.LISTEN.run(descriptor, BACKLOG, 0), "listen on port " + port);
        return true;
    }

    /** Returns 0, or minus the errno. A Unix socket connects at once or not at all. */
    int connect(int port) {
        return withName(Call.CONNECT, port);
    }

    /** Returns the next connection, or null if there is none. */
    @Nullable
    UnixSocket accept() {
        int result = Call.ACCEPT4.run(descriptor, 0, 0, Libc.NONBLOCK | Libc.CLOEXEC);
        return result == -Libc.EAGAIN
                ? null
                : new UnixSocket(epoll, (int) Call.ACCEPT4.check(result, "accept a connection"));
    }

    Credentials peerCredentials() {
        try (Arena arena = Arena.ofConfined()) {
            // A struct ucred (pid, uid, gid), and then its length.
            MemorySegment credentials = arena.allocateFrom(JAVA_INT, 0, 0, 0, 12);
            long at = credentials.address();
            Call.GETSOCKOPT.check(
                    Call.GETSOCKOPT.run(descriptor, SOL_SOCKET, SO_PEERCRED, at, at + 12, 0), "identify the peer");
            return new Credentials(credentials.get(JAVA_INT, 0), credentials.get(JAVA_INT, 4));
        }
    }

    /** Returns a pidfd of the peer's process, which is the caller's to close; or -1. */
    int openPeerProcess() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = arena.allocateFrom(JAVA_INT, -1, Integer.BYTES);
            long at = answer.address();
            long result = Call.GETSOCKOPT.run(descriptor, SOL_SOCKET, SO_PEERPIDFD, at, at + Integer.BYTES, 0);
            return result < 0 ? -1 : answer.get(JAVA_INT, 0);
        }
    }

    /** Tells whether a message that was sent is still in the peer's socket. */
    boolean hasUnreadByPeer() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(JAVA_INT);
            return Call.IOCTL.run(descriptor, SIOCOUTQ, bytes.address()) == 0 && bytes.get(JAVA_INT, 0) > 0;
        }
    }

    /** Sends a message, with a descriptor unless that is -1. Returns its length, or minus the errno. */
    int send(byte[] message, int passed) {
        try (Arena arena = Arena.ofConfined()) {
            var envelope = new Envelope(arena);
            MemorySegment.copy(message, 0, envelope.memory, JAVA_BYTE, Envelope.BYTES, message.length);
            envelope.memory.set(JAVA_LONG, Envelope.CONTROL, Envelope.CONTROL_LENGTH);
            envelope.memory.set(JAVA_INT, Envelope.CONTROL + 8, SOL_SOCKET);
            envelope.memory.set(JAVA_INT, Envelope.CONTROL + 12, SCM_RIGHTS);
            envelope.memory.set(JAVA_INT, Envelope.CONTROL + 16, passed);
            return Call.SENDMSG.run(descriptor, envelope.prepare(message.length, passed >= 0), MSG_NOSIGNAL);
        }
    }

    /** Wakes the peer. If the socket is full, the peer has reason enough to wake. */
    void ring() {
        Call.SEND.runWithoutErrno(descriptor, BELL.address(), 1, MSG_NOSIGNAL);
    }

    Arrival receive(Envelope into) {
        int result;
        do {
            result = Call.RECVMSG.run(descriptor, into.prepare(ControlMessages.LONGEST, true), MSG_CMSG_CLOEXEC);
            // A peer that closes with unread messages causes this once, ahead of what it had sent.
        } while (result == -Libc.ECONNRESET);
        if (result < 0) {
            return result == -Libc.EAGAIN ? Arrival.NOTHING : Arrival.END;
        }
        boolean passed = into.memory.get(JAVA_LONG, 40) >= Envelope.CONTROL_LENGTH
                && into.memory.get(JAVA_INT, Envelope.CONTROL + 12) == SCM_RIGHTS;
        into.length = result;
        into.descriptor = passed ? into.memory.get(JAVA_INT, Envelope.CONTROL + 16) : -1;
        if (result == 0) {
            Libc.close(into.descriptor);
        }
        return result == 0 ? Arrival.END : Arrival.MESSAGE;
    }

    void watch(Runnable onReady) {
        slot = epoll.add(descriptor, onReady);
        handler = onReady;
    }

    void unwatch() {
        if (handler != null) {
            handler = null;
            epoll.remove(descriptor, slot);
        }
    }

    /** Has another set watch this socket, if it is watched. */
    void moveTo(Epoll next) {
        if (handler != null && !next.equals(epoll)) {
            int nextSlot = next.add(descriptor, handler);
            epoll.remove(descriptor, slot);
            slot = nextSlot;
        }
        epoll = next;
    }

    boolean isOpen() {
        return descriptor >= 0;
    }

    void close() {
        unwatch();
        Libc.close(descriptor);
        descriptor = -1;
    }

    /** The name is abstract, as its first byte is 0: it lives in no directory and dies with its socket. */
    private int withName(Call call, int port) {
        byte[] name = ("\0itapi-shm:" + port).getBytes(StandardCharsets.US_ASCII);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = arena.allocate(2L + name.length, 2);
            address.set(JAVA_SHORT, 0, (short) AF_UNIX);
            MemorySegment.copy(name, 0, address, JAVA_BYTE, 2, name.length);
            return call.run(descriptor, address.address(), address.byteSize());
        }
    }
}

package org.itapi.shm;

import org.itapi.runtime.jvm.UserIds;

/**
 * The user at the other end of a socket.
 *
 * @param isSame whether it is proven to be this process's user, which an equal ID does not always show
 */
record PeerUser(int id, boolean isSame) {
    /** @param accepted whether the peer connected to this process, and so did not come before it */
    static PeerUser of(UnixSocket socket, int ownUser, boolean accepted) {
        UnixSocket.Credentials peer = socket.peerCredentials();
        boolean same = peer.user() == ownUser
                && (!UserIds.isAmbiguous(ownUser)
                        || (accepted
                                && peer.process() == ProcessHandle.current().pid())
                        || maySignal(socket));
        return new PeerUser(peer.user(), same);
    }

    /**
     * The kernel compares the real users when it checks the right to signal. That takes a pidfd (Linux 6.5), since a
     * process ID may have passed to another process. Signal 0 is not delivered.
     */
    private static boolean maySignal(UnixSocket socket) {
        int process = socket.openPeerProcess();
        try {
            return process >= 0 && Libc.Call.PIDFD_SEND_SIGNAL.run(process, 0, 0, 0) == 0;
        } finally {
            Libc.close(process);
        }
    }
}

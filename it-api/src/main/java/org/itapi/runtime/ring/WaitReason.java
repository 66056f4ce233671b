package org.itapi.runtime.ring;

/** Why an endpoint's work does not move, as {@code itapi status} shows it. Causes come before their consequences. */
public enum WaitReason {
    CONNECTING("the connection is not established yet"),
    NO_RECEIVE("a message has come, and this side has posted no receive"),
    NO_RECEIVE_AT_PEER("the peer runs, but has posted no receive"),
    SILENT_PEER("the peer does not answer"),
    BUSY_PEER("the peer runs, but has not finished an operation"),
    PEER_SENDS_FIRST("nothing may leave before the peer's first message"),
    KEY_IN_USE("an unlink waits for a peer that still uses the key"),
    DEVICE("the device has not completed the oldest operation, or nobody polls for it"),
    NO_ROOM("there is no room on the way to the peer"),
    FENCE("a fence holds later operations until earlier ones finish"),
    READ_DEPTH("as many Reads and atomics are under way as the read depth allows"),
    DISPATCHER_FULL("the dispatcher has no room, so posts are refused");

    private final String words;

    WaitReason(String words) {
        this.words = words;
    }

    public String words() {
        return words;
    }
}

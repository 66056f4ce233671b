package org.itapi.roce.rc;

/** What became of a packet. */
public enum Verdict {
    /** It moved the connection on. */
    TAKEN,
    /** It was in order, and only showed that the peer lives. */
    NOTED,
    /** It was out of sequence or made no sense here, and placed nothing. */
    DROPPED
}

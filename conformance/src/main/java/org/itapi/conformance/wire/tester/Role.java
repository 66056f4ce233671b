package org.itapi.conformance.wire.tester;

/** The implementation's part in MPA start-up. The tester plays the other. */
public enum Role {
    INITIATOR,
    RESPONDER
}

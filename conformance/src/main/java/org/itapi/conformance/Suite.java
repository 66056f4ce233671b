package org.itapi.conformance;

/** A set of rules. Open to new constants. */
public enum Suite {
    /** What every provider does, seen through the API at both ends. */
    API,
    /** What an iWARP provider sends and accepts, seen by a scripted TCP peer. */
    WIRE
}

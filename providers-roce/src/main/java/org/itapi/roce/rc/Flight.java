package org.itapi.roce.rc;

import org.itapi.spi.WorkRequest;

/** A run of sequence numbers and what they carry: a whole Send or Write, or one question. A long Read or flush is several. */
@SuppressWarnings("NullAway.Init") // Flights fills each before use.
final class Flight {
    WorkRequest request;
    long first;
    long end;
    /** The part of the request's range that this covers. */
    long offset;

    long length;
    boolean question;
    boolean finishesRequest;
}

package org.itapi.it.wire;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.itapi.conformance.RuleResult;

/** Where siw of Linux 6.1 departs from the RFCs: the words by which each fault shows, and the rules that it fails. */
enum SiwFault {
    /** Turns away a peer that asks for markers (RFC 5044, 4.3). */
    MARKERS("R=1|expected: ESTABLISHED", """
            MPA.4.1-1::a MPA.4.2-1::a MPA.4.2-2::a MPA.4.2-3::a MPA.4.3-1::a MPA.4.3-3::a MPA.4.3-6::a
            MPA.4.3-8::a MPA.4.3-9::a MPA.4.3-9::b MPA.4.4-6::a MPA.4.4-7::a MPA.7.1.1-6::a MPA.7.1.2-13::a"""),

    /** Swaps layer and error type in a Terminate (RFC 5040, 4.8). */
    SWAPPED_CAUSE("actual: (2/1|1/0|2/0|0/2)/0x", """
            DDP.4.1-11::a DDP.7.1-6::a DDP.7.2-1::f DDP.7.2-1::g DDP.7.2-1::j DDP.7.2-1::k EDGE.MO-1::a
            EDGE.MSN-1::a MPA.8-8::a RDMAP.4.8-1::c RDMAP.4.8-1::e RDMAP.4.8-1::i RDMAP.4.8-1::m RDMAP.4.8-1::q
            RDMAP.4.8-1::y RDMAP.5.2.1-5::a RDMAP.5.2.2-4::a RDMAP.5.3-7::a RDMAP.7.1-3::a RDMAP.7.1-4::a
            RDMAP.7.2-7::a RDMAP.7.2-8::a RDMAP.7.2-12::a RFC6581.9.1-3::a"""),

    /** Puts M, D and R among the reserved bits of a Terminate (RFC 5040, 4.8). */
    MISPLACED_HEADER_BITS("control word|announced parts|echoed Read Request", """
            RDMAP.4.2-1::c RDMAP.4.8-2::a RDMAP.4.8-4::a RDMAP.4.8-4::b RDMAP.4.8-4::d RDMAP.4.8-5::a
            RDMAP.4.8-11::e RDMAP.4.8-12::e RDMAP.4.8-13::b"""),

    /** Gives other codes for a long Send and for too many Reads (RFC 5041, 7.2). */
    WRONG_CODE("actual: 2/(1/0x02|0/0x07)", "DDP.7.1-7::a DDP.7.2-1::i RDMAP.5.3-4::a EDGE.IRD-1::a"),

    /** Picks the header format by opcode, and ignores the T bit (RFC 5041, 4.1). */
    PARSES_BY_OPCODE("Terminate", "RDMAP.4.8-1::s"),

    /** Refuses segments that are out of order or repeated (RFC 5041, 5.3). */
    SEGMENTS_IN_ORDER_ONLY("Terminate (2/1/0x04|1/1/0x01)", "DDP.5.3-2::c DDP.5.3-3::a DDP.5.3-4::a"),

    /** Misreads a CRC that TCP has split (RFC 5044, 5.1). */
    SPLIT_CRC("Terminate 0/2/0x02|status of a RECEIVE", "MPA.A.1-3::a RDMAP.5.5-7::a"),

    /** Places data before its FPDU is whole (RFC 5044, 6). */
    PLACES_BEFORE_CRC("the buffer's contents", "MPA.6-4::a"),

    /** Leaves earlier data in the pad of a short FPDU (RFC 5044, 4.1). */
    STALE_PAD("the pad after", "MPA.4.1-2::a"),

    /** Copies the R bit of a Request into its Reply (RFC 5044, 7.1.1). */
    ECHOES_REJECT("expected: R=0", "MPA.7.1.1-10::a"),

    /** As responder, sends before the first FPDU has come (RFC 5044, 7.1.2). */
    SENDS_FIRST("before the first FPDU|R=1", "MPA.7.1.2-10::a"),

    /** Answers a queued empty Read with the data of the one before (RFC 5040, 5.2.1). */
    STALE_EMPTY_READ("the data of response 3", "RDMAP.5.5-9::a"),

    /** Lets a peer invalidate an STag that other streams share (RFC 5040, 8.1.1). */
    INVALIDATES_SHARED_STAG("should be a Terminate", "RDMAP.8.1.1-7::a"),

    /** Does not check whether TO plus length wraps (RFC 5041, 7.1; RFC 5040, 7.2). */
    UNCHECKED_TO_WRAP("actual: (0/1/0x00|a FIN|a RESET)", "EDGE.TO-1::a"),

    /** Never raises the solicited event, so the provider wakes on every receive (RFC 5040, 5.3). */
    NO_SOLICITED_EVENT("actual: woken", "RDMAP.5.3-6::b"),

    /** Does not know 0x3FFF, and drops the depths of a rejecting Reply (RFC 6581, 9.1). */
    ENHANCED_DEPTHS("IRD|ORD|ESTABLISHED", "RFC6581.9.1-4::a RFC6581.9.1-5::a");

    /** A Reply with more than 256 octets of private data makes siw follow a null pointer, and ends its service. */
    static final Set<String> CRASH_THE_KERNEL = Set.of("MPA.7.1.1-17::a", "MPA.7.1.2-7::a", "MPA.7.1.2-17::a");

    /**
     * These may go either way. siw reads IRD and ORD from beyond a short Reply (RFC 6581, 6), and closes straight after
     * its Terminate, which is a reset if data is still unread (RFC 5040, 6.2.1).
     */
    private static final Set<String> UNSTEADY = Set.of("RFC6581.6-2::a", "RDMAP.6.2.1-3::a");

    private final String signature;
    private final String rules;

    SiwFault(String signature, String rules) {
        this.signature = signature;
        this.rules = rules;
    }

    /** Tells whether a rule failed as its known fault explains, or has no such fault and did not fail. */
    static boolean isExpected(RuleResult result) {
        boolean failed = result.outcome() == RuleResult.Outcome.FAILED;
        String verdict = result.reason().split("last on the wire:", -1)[0].replaceAll("\\s+", " ");
        return Stream.of(values())
                .filter(fault -> List.of(fault.rules.split("\\s", -1)).contains(result.id()))
                .findFirst()
                .map(fault -> failed
                        && Pattern.compile(fault.signature).matcher(verdict).find())
                .orElse(!failed || UNSTEADY.contains(result.id()));
    }
}

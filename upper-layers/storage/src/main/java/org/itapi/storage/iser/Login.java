package org.itapi.storage.iser;

import static org.itapi.storage.engine.Fields.quote;
import static org.itapi.storage.engine.Fields.u16;
import static org.itapi.storage.engine.Fields.u8;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.itapi.storage.engine.Limits;
import org.jspecify.annotations.Nullable;

/**
 * One connection's login: its stages and the negotiation of keys. It settles on no authentication, no digests and no
 * unsolicited data, so that all of a write is fetched by Read.
 */
final class Login {
    /** The answer to one request. A failed one has a status and a complaint. */
    record Step(
            int flags,
            ByteBuffer text,
            int status,
            @Nullable String complaint) {}

    private static final int SECURITY = 0;
    private static final int OPERATIONAL = 1;
    private static final int FULL_FEATURE = 3;
    private static final int TRANSIT = 0x80;

    private static final int INITIATOR_ERROR = 0x0200;
    private static final int AUTHENTICATION_FAILED = 0x0201;
    private static final int NOT_FOUND = 0x0203;
    private static final int UNSUPPORTED_VERSION = 0x0205;
    private static final int MISSING_PARAMETER = 0x0207;
    private static final int UNSUPPORTED_SESSION_TYPE = 0x0209;
    private static final int NO_SUCH_SESSION = 0x020a;

    private static final int LONGEST_TEXT = 2 * Pdu.LONGEST_DATA_IN;
    private static final String REJECT = "Reject";

    private final String target;
    private final Map<String, String> offered = new HashMap<>();
    private final Map<String, String> answered = new HashMap<>();
    private final ByteBuffer text = ByteBuffer.allocate(LONGEST_TEXT);
    private int parsed;
    private int stage = SECURITY;

    Login(String target) {
        this.target = target;
    }

    boolean isComplete() {
        return stage == FULL_FEATURE;
    }

    boolean isDiscovery() {
        return "Discovery".equals(offered.get("SessionType"));
    }

    String initiator() {
        return offered.getOrDefault("InitiatorName", "").toLowerCase(Locale.ROOT);
    }

    /** Returns the most data that the initiator takes in one PDU. */
    int longestData() {
        String agreed = answered.getOrDefault("InitiatorRecvDataSegmentLength", REJECT);
        return agreed.equals(REJECT) ? Pdu.LONGEST_DATA_OUT : Integer.parseInt(agreed);
    }

    Step step(Pdu request) {
        int current = request.flags() >> 2 & 3;
        int next = request.flags() & 3;
        boolean transit = (request.flags() & TRANSIT) != 0;
        boolean continues = (request.flags() & Pdu.CONTINUE) != 0;
        if (u8(request.header(), 3) != 0) {
            return fail(UNSUPPORTED_VERSION, "it needs a later version of iSCSI");
        } else if (u16(request.header(), 14) != 0) {
            return fail(NO_SUCH_SESSION, "it wants to join a session, but each has one connection");
        } else if (current < stage
                || current > OPERATIONAL
                || (transit && (continues || next <= current || next == 2))) {
            return fail(INITIATOR_ERROR, "its login has the stages out of order");
        } else if (request.data().remaining() > text.remaining()) {
            return fail(INITIATOR_ERROR, "its login has over %d bytes of text".formatted(LONGEST_TEXT));
        }
        text.put(request.data());
        if (continues) {
            return new Step(current << 2, ByteBuffer.allocate(0), 0, null);
        }
        return negotiate(current, transit ? next : current);
    }

    private Step negotiate(int current, int next) {
        Map<String, String> keys = TextKeys.parse(text.slice(parsed, text.position() - parsed));
        parsed = text.position();
        if (keys == null) {
            return fail(INITIATOR_ERROR, "its login has malformed text");
        }
        var answers = new LinkedHashMap<String, String>();
        for (var key : keys.entrySet()) {
            // What was declared must not change behind the checks.
            if (!key.getValue().equals(offered.computeIfAbsent(key.getKey(), _ -> key.getValue()))) {
                return fail(INITIATOR_ERROR, "its login changes the key " + quote(key.getKey()));
            }
            String answer = answer(key.getKey(), key.getValue());
            if (answer != null && !answered.containsKey(key.getKey())) {
                answers.put(key.getKey(), answer);
            }
        }
        if (!isDiscovery()) {
            offer(answers, "TargetPortalGroupTag", "1");
            if (current == OPERATIONAL) {
                offer(answers, "ImmediateData", "No");
            }
        }
        answered.putAll(answers);
        ByteBuffer reply = TextKeys.format(answers);
        Step refusal = refusal(next);
        if (refusal != null) {
            return refusal;
        } else if (reply.remaining() > Pdu.LONGEST_DATA_OUT) {
            return fail(INITIATOR_ERROR, "its login has too many unknown keys");
        }
        stage = next;
        return new Step(current << 2 | (next == current ? 0 : TRANSIT | next), reply, 0, null);
    }

    private void offer(Map<String, String> answers, String key, String value) {
        if (!answered.containsKey(key)) {
            answers.put(key, value);
        }
    }

    private @Nullable Step refusal(int next) {
        String wanted = offered.get("TargetName");
        if (initiator().isEmpty()) {
            return fail(MISSING_PARAMETER, "its login has no InitiatorName");
        } else if (REJECT.equals(answered.get("AuthMethod"))) {
            return fail(AUTHENTICATION_FAILED, "it insists on authentication, which this target lacks");
        } else if ("Yes".equals(offered.get("iSERHelloRequired"))) {
            return fail(INITIATOR_ERROR, "it insists on iSER's Hello, which this target lacks");
        } else if (isDiscovery()) {
            return null;
        } else if (!offered.getOrDefault("SessionType", "Normal").equals("Normal")) {
            return fail(UNSUPPORTED_SESSION_TYPE, "it wants an unknown type of session");
        } else if (wanted == null) {
            return fail(MISSING_PARAMETER, "its login has no TargetName");
        } else if (!wanted.equalsIgnoreCase(target)) {
            return fail(NOT_FOUND, "it wants the target %s, but this is %s".formatted(quote(wanted), target));
        } else if (next == FULL_FEATURE && !"Yes".equals(answered.get("RDMAExtensions"))) {
            return fail(MISSING_PARAMETER, "its login has no RDMAExtensions=Yes");
        }
        return null;
    }

    /** Returns null for a key that only declares something. */
    private static @Nullable String answer(String key, String value) {
        return switch (key) {
            case "InitiatorName",
                    "InitiatorAlias",
                    "TargetName",
                    "SessionType",
                    "MaxRecvDataSegmentLength",
                    "MaxOutstandingUnexpectedPDUs",
                    "MaxAHSLength",
                    "TaggedBufferForSolicitedDataOnly",
                    "iSERHelloRequired" -> null;
            case "AuthMethod", "HeaderDigest", "DataDigest" ->
                List.of(value.split(",", -1)).contains("None") ? "None" : REJECT;
            case "RDMAExtensions" -> value.equals("Yes") ? "Yes" : "No";
            case "InitialR2T", "DataPDUInOrder", "DataSequenceInOrder" -> "Yes";
            case "ImmediateData", "IFMarker", "OFMarker" -> "No";
            case "MaxConnections", "MaxOutstandingR2T" -> lower(value, 1, 1);
            case "ErrorRecoveryLevel", "DefaultTime2Retain" -> lower(value, 0, 0);
            case "DefaultTime2Wait" -> lower(value, 0, 3600);
            case "MaxBurstLength", "FirstBurstLength" -> lower(value, 512, Limits.TRANSFER);
            case "TargetRecvDataSegmentLength" -> lower(value, 512, Pdu.LONGEST_DATA_IN);
            case "InitiatorRecvDataSegmentLength" -> lower(value, 1, Pdu.LONGEST_DATA_OUT);
            default -> "NotUnderstood";
        };
    }

    /** Answers with the lower of an offer, in decimal or hexadecimal, and ours. */
    private static String lower(String offer, long least, long ours) {
        long value = offer.matches("0[xX]\\p{XDigit}{1,15}")
                ? Long.decode(offer)
                : offer.matches("[0-9]{1,18}") ? Long.parseLong(offer) : -1;
        return value < least ? REJECT : Long.toString(Math.min(value, ours));
    }

    private static Step fail(int status, String complaint) {
        return new Step(0, ByteBuffer.allocate(0), status, complaint);
    }
}

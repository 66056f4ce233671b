package org.itapi.iwarp.mpa;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HexFormat;
import java.util.Random;
import org.itapi.iwarp.mpa.StartupFrame.Enhanced;
import org.itapi.iwarp.mpa.StartupFrame.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StartupTest {
    private static final String REQUEST_KEY = "4d504120494420526571204672616d65";
    private static final byte[] NONE = {};

    @Test
    void anEnhancedRequestHasTheLayoutOfRfc6581() {
        var offer = new Offer(2, true, true, false, Enhanced.READY_WRITE | Enhanced.READY_READ, 16, 8, 64, true);
        assertEquals(
                REQUEST_KEY + "500200048010c008",
                HexFormat.of().formatHex(offer.request(NONE).toBytes()));
        assertEquals(
                REQUEST_KEY + "40010000",
                HexFormat.of().formatHex(offer.plain().request(NONE).toBytes()));
    }

    @Test
    void aFrameIsParsedOnlyWithItsLastByte() throws Exception {
        byte[] data = {1, 2, 3};
        var in = new WireBuffer(600);
        for (byte next : offer(2, Enhanced.READY_SEND, 4, 5).request(data).toBytes()) {
            assertNull(StartupFrame.parse(in, Kind.REQUEST));
            in.append(new byte[] {next});
        }
        StartupFrame frame = StartupFrame.parse(in, Kind.REQUEST);
        assertArrayEquals(data, frame.privateData());
        assertEquals(new Enhanced(true, Enhanced.READY_SEND, 4, 5), frame.enhanced());
    }

    @ParameterizedTest
    @ValueSource(strings = {"47", REQUEST_KEY + "40010201", REQUEST_KEY + "50020003", REQUEST_KEY + "40010001aabb"})
    void aMalformedFrameIsRefusedAtOnce(String hex) {
        var in = new WireBuffer(600);
        in.append(HexFormat.of().parseHex(hex));
        assertThrows(StartupException.class, () -> StartupFrame.parse(in, Kind.REQUEST));
    }

    @Test
    void bothEndsSettleOnTheSameTerms() throws Exception {
        var random = new Random(6581);
        for (int i = 0; i < 2000; i++) {
            Offer initiator = random(random);
            Offer responder = random(random);
            StartupFrame request = initiator.request(NONE);
            StartupFrame reply = responder.reply(request, Kind.REPLY, NONE);
            Agreement active = initiator.asInitiator(reply);
            Agreement passive = responder.asResponder(request, reply);
            String both = active + " " + passive;
            assertEquals(Math.min(initiator.revision(), responder.revision()), active.revision(), both);
            assertEquals(active.revision(), passive.revision(), both);
            assertEquals(initiator.crc() || responder.crc() || active.revision() == 0, active.crc(), both);
            assertEquals(active.crc(), passive.crc(), both);
            assertEquals(active.markersIn(), passive.markersOut(), both);
            assertEquals(active.markersOut(), passive.markersIn(), both);
            assertEquals(active.readyKinds(), active.readyKinds() & passive.readyKinds(), both);
            assertTrue(active.revision() < 2 || (active.ord() <= passive.ird() && passive.ord() <= active.ird()), both);
        }
    }

    @Test
    void aStrictStackAnswersRdmacWithRevisionOneAndRefusesItsReply() {
        var strict = new Offer(2, false, true, false, 0, 1, 1, 64, true);
        StartupFrame request = offer(0, 0, 1, 1).request(NONE);
        assertFalse(strict.speaks(request));
        assertEquals(1, strict.reply(request, Kind.REPLY, NONE).revision());
        StartupFrame reply = offer(0, 0, 1, 1).reply(strict.plain().request(NONE), Kind.REPLY, NONE);
        assertEquals(StartupException.INVALID_FRAME, code(strict, reply));
    }

    @Test
    void aReplyThatCannotBeMetNamesItsTerminateCode() {
        Offer offer = offer(2, Enhanced.READY_WRITE, 4, 4);
        assertEquals(
                StartupException.INSUFFICIENT_IRD, code(offer, reply(new Enhanced(true, Enhanced.READY_WRITE, 4, 65))));
        assertEquals(
                StartupException.NO_MATCHING_READY_KIND,
                code(offer, reply(new Enhanced(true, Enhanced.READY_READ, 4, 4))));
    }

    @Test
    void unstatedDepthsLeaveBothEndsAsTheyWere() throws Exception {
        var silent = new Offer(2, true, true, false, 0, 2, 30, 64, false);
        Offer responder = offer(2, 0, 7, 9);
        StartupFrame reply = responder.reply(silent.request(NONE), Kind.REPLY, NONE);
        assertEquals(new Enhanced(false, 0, Enhanced.UNSTATED, Enhanced.UNSTATED), reply.enhanced());
        assertEquals(new Agreement(2, true, false, false, 2, 30, 0), silent.asInitiator(reply));
        assertEquals(new Agreement(2, true, false, false, 7, 9, 0), responder.asResponder(silent.request(NONE), reply));
    }

    /** Linux's {@code irdma_negotiate_mpa_v2_ird_ord} refuses the Read bit beside an IRD of 0. */
    @Test
    void aReplyOffersAReadOnlyWithRoomForOne() {
        Offer responder = offer(2, Enhanced.READY_ANY, 0, 4);
        StartupFrame either =
                offer(2, Enhanced.READY_WRITE | Enhanced.READY_READ, 4, 4).request(NONE);
        assertEquals(
                new Enhanced(true, Enhanced.READY_WRITE, 0, 4),
                responder.reply(either, Kind.REPLY, NONE).enhanced());
        StartupFrame readAlone = offer(2, Enhanced.READY_READ, 4, 4).request(NONE);
        assertEquals(
                new Enhanced(true, Enhanced.READY_READ, 1, 4),
                responder.reply(readAlone, Kind.REPLY, NONE).enhanced());
    }

    private static int code(Offer offer, StartupFrame reply) {
        return assertThrows(StartupException.class, () -> offer.asInitiator(reply))
                .code();
    }

    private static StartupFrame reply(Enhanced enhanced) {
        return new StartupFrame(Kind.REPLY, 2, false, true, enhanced, NONE);
    }

    private static Offer offer(int revision, int readyKinds, int ird, int ord) {
        return new Offer(revision, true, true, false, readyKinds, ird, ord, 64, true);
    }

    private static Offer random(Random random) {
        return new Offer(
                random.nextInt(3),
                true,
                random.nextBoolean(),
                random.nextBoolean(),
                random.nextBoolean() ? Enhanced.READY_ANY : 0,
                random.nextInt(20),
                random.nextInt(20),
                64,
                true);
    }
}

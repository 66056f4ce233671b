package org.itapi.shm;

import org.itapi.testing.Bytecode;
import org.junit.jupiter.api.Test;

/** The order and the access modes of the handshakes, whose loss a race shows only by chance. */
class OrderingTest {
    @Test
    void theDoorbellIsFencedOnBothSidesAndFollowedByASecondLook() {
        Bytecode.assertSteps(Channel.class, "takeDoorbellRequest", "fullFence", "getIntVolatile");
        Bytecode.assertSteps(Channel.class, "want", "putIntVolatile");
        Bytecode.assertSteps(Traffic.class, "watch", "want", "hasInput", "isUnblocked");
    }

    @Test
    void aKeyIsAnnouncedFirstAndItsEntryIsReadBetweenTwoLooks() {
        Bytecode.assertSteps(Channel.class, "announce", "putIntVolatile");
        Bytecode.assertSteps(Exports.class, "withdraw", "INT.setVolatile");
        Bytecode.assertSteps(DirectAccess.class, "transfer", "announce", "locate", "copy", "retract");
        Bytecode.assertSteps(
                DirectAccess.class, "locate", "getIntVolatile", "getLong", "acquireFence", "getIntVolatile");
    }
}

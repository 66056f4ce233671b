package org.itapi.kit;

import org.itapi.testing.Bytecode;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void dependenciesRunOneWay() throws Exception {
        Bytecode.assertLayers(
                Bytecode.uses(Polled.class), "org.itapi.kit", ".capture", ".datagram", ".nio", "", ".poll");
    }
}

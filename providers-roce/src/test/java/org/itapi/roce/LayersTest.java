package org.itapi.roce;

import org.itapi.testing.Bytecode;
import org.junit.jupiter.api.Test;

class LayersTest {
    @Test
    void dependenciesRunOneWay() throws Exception {
        Bytecode.assertLayers(Bytecode.uses(RoceProvider.class), "org.itapi.roce", "", ".net", ".rc", ".mad", ".wire");
    }
}

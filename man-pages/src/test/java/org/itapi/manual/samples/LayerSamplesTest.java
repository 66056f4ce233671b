package org.itapi.manual.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.LinkedBlockingQueue;
import org.itapi.InterfaceAdapter;
import org.itapi.sockets.RdmaSocket;
import org.itapi.sockets.RdmaSockets;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class LayerSamplesTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @AutoClose
    private final InterfaceAdapter adapter = InterfaceAdapter.open("iwarp");

    @Test
    void socketsCarryAWord() throws Exception {
        assertEquals("hello", new LayerSamples(adapter).sockets());
    }

    @Test
    void aPeerReadsExposedMemory() throws Exception {
        try (var rdma = RdmaSockets.on(adapter)) {
            var server = rdma.serverSocketFactory().createServerSocket(0, 1, LOOPBACK);
            var client = rdma.socketFactory().createSocket(LOOPBACK, server.getLocalPort());
            assertEquals("hello", LayerSamples.memory((RdmaSocket) server.accept(), client));
        }
    }

    @Test
    void aChannelHandsOnWhatArrives() throws Exception {
        try (var rdma = RdmaSockets.on(adapter)) {
            var server = rdma.serverSocketFactory().createServerSocket(0, 1, LOOPBACK);
            var texts = new LinkedBlockingQueue<String>();
            LayerSamples.channel(
                    rdma.connect(new InetSocketAddress(LOOPBACK, server.getLocalPort())),
                    bytes -> texts.add(UTF_8.decode(bytes).toString()));
            server.accept().getOutputStream().write('!');
            assertEquals("!", texts.take());
        }
    }

    @Test
    void theBeansCountARegion() throws Exception {
        long before = LayerSamples.mxbean();
        adapter.createProtectionZone().allocate(4096);
        assertEquals(before + 4096, LayerSamples.mxbean());
    }
}

package org.itapi.it.chaos;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.itapi.Endpoint;
import org.itapi.IwarpOptions;
import org.itapi.RemoteBuffer;
import org.itapi.testing.Choices;
import org.itapi.testing.Fuzzer;
import org.itapi.testing.Node;
import org.itapi.testing.Victim;
import org.junit.jupiter.params.provider.MethodSource;

/** FPDUs with and without CRC and markers, DDP and RDMAP headers, answers and Terminates, on an established stream. */
class IwarpStreamFuzz extends Fuzzer {
    IwarpStreamFuzz() {
        super("iwarp");
    }

    @MethodSource("seeds")
    @FuzzTest
    void stream(byte[] input) throws IOException {
        fuzz(input);
    }

    @Override
    protected void play(Choices choices) throws IOException {
        var options = IwarpOptions.defaults().withCrc(choices.oneIn(2)).withMarkers(choices.oneIn(3));
        Endpoint endpoint = victim.begin(Node.patient().withIwarp(options));
        var script = new FpduScript(choices, options.markers());
        try (var peer = new TcpPeer(victim.address)) {
            peer.write(TcpPeer.startupFrame("Req", 0, 1, new byte[0]));
            victim.requests.take(Node.WAIT).accept(endpoint);
            peer.read(20);
            victim.ask(RemoteBuffer.of(1, 0, Victim.SINK));

            // The victim's output is held until it has had one whole FPDU.
            var opening = new FpduScript(new Choices(new byte[0]), options.markers());
            opening.emptyWrite();
            byte[] first = opening.take();
            peer.write(first);
            script.skip(first.length);
            script.heard(ByteBuffer.wrap(peer.read(52 + 76 + 56)));

            while (choices.hasMore()) {
                script.message(victim);
                byte[] bytes = script.take();
                int cut = choices.below(bytes.length + 1);
                peer.write(Arrays.copyOf(bytes, cut));
                // Polling between the parts makes the parser resume in the middle of a frame.
                victim.poll();
                peer.write(Arrays.copyOfRange(bytes, cut, bytes.length));
            }
            peer.finish();
        }
        victim.finish();
    }
}

package org.itapi.conformance.wire;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Optional;
import org.itapi.Capability;
import org.itapi.ConnectionEvent;
import org.itapi.conformance.wire.codec.Kind;
import org.itapi.conformance.wire.tester.Application.Work;
import org.itapi.conformance.wire.tester.Bench;
import org.itapi.conformance.wire.tester.Delivery;
import org.itapi.conformance.wire.tester.Expect;
import org.itapi.conformance.wire.tester.Link;
import org.itapi.conformance.wire.tester.Message;

/** Graceful teardown and half-close (RFC 5041, section 6.2.1). */
final class TeardownRules extends WireRules {
    @Override
    void define() {
        row("DDP.6.2.1-1::a").test(b -> {
            // More than the sockets hold, so that work is still queued at the disconnect.
            Link link = b.setup().preferably(o -> o.withSendBufferSize(65_536)).connect();
            var posted = new ArrayList<byte[]>();
            for (int i = 0; i < 8; i++) {
                posted.add(b.data(LONG));
                if (i % 2 == 0) {
                    link.app().send(posted.getLast());
                } else {
                    link.app().write(posted.getLast());
                }
            }
            link.app().endpoint().disconnect();
            for (int i = 0; i < posted.size(); i++) {
                Message message = link.peer().expect(i % 2 == 0 ? Kind.SEND : Kind.WRITE);
                Expect.octets("message " + i, posted.get(i), message.payload());
            }
            link.wire().expectFin("after the posted messages");
        });
        row("DDP.6.2.1-1::b").test(b -> {
            Link link = b.connect();
            link.expectUsable();
            link.app().endpoint().disconnect();
            Optional<Work> late = link.app().trySend(b.data(8));
            link.wire().expectEnd("after the disconnect");
            link.wire().close();
            late.ifPresent(link.app()::expectFailed);
        });
        row("DDP.6.2.1-3::a").test(TeardownRules::halfClosed);
        row("DDP.6.2.1-3::b").test(b -> {
            Link link = halfClosed(b);
            link.emit(Kind.SEND, LONG).expectIntact();
            link.emit(Kind.WRITE, LONG).expectIntact();
        });
        row("DDP.6.2.1-4::a")
                .test(b -> closeAfterTester(b.connect()).wire().expectFin("after the disconnect"))
                .test("half-closed", b -> {
                    Link link = halfClosed(b);
                    link.wire().expectSilence("before the disconnect");
                    link.app().endpoint().disconnect();
                    link.wire().expectFin("after the disconnect");
                });
        row("DDP.6.2.1-4::b")
                .test(
                        "the tester first",
                        b -> closeAfterTester(b.connect()).app().expectEvent(ConnectionEvent.Kind.DISCONNECTED))
                .test("the implementation first", b -> {
                    Link link = b.connect();
                    closeFirst(link);
                    link.wire().shutDownOutput();
                    link.app().expectEvent(ConnectionEvent.Kind.DISCONNECTED);
                })
                .test("half-closed", b -> {
                    Link link = halfClosed(b);
                    link.app().endpoint().disconnect();
                    link.app().expectEvent(ConnectionEvent.Kind.DISCONNECTED);
                });
        row("DDP.6.2.1-5::a").test(b -> {
            Link link = withHalfClose(b);
            Delivery send = link.prepare(Kind.SEND, 40);
            closeFirst(link);
            link.peer().send(send.segment());
            send.expectTaken();
        });
    }

    private static Link withHalfClose(Bench bench) throws IOException {
        bench.require(Capability.HALF_CLOSE);
        return bench.setup().endpoint(options -> options.withHalfClose(true)).connect();
    }

    private static Link halfClosed(Bench bench) throws IOException {
        Link link = withHalfClose(bench);
        link.wire().shutDownOutput();
        link.app().expectEvent(ConnectionEvent.Kind.HALF_CLOSED);
        return link;
    }

    private static Link closeAfterTester(Link link) throws IOException {
        link.expectUsable();
        link.wire().shutDownOutput();
        link.app().endpoint().disconnect();
        return link;
    }

    private static void closeFirst(Link link) {
        link.sync();
        link.app().endpoint().disconnect();
        link.wire().expectFin("after the disconnect");
    }
}

package org.itapi.netty;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.channel.ChannelOption;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.itapi.AdapterOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.TlsOptions;
import org.itapi.netty.Peer.Pair;
import org.itapi.netty.Peer.Server;
import org.itapi.netty.Stack.Loop;
import org.itapi.sockets.RdmaSocketOptions;
import org.itapi.testing.Deadline;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The channels on an {@code iwarp} adapter whose connections run over TLS. */
@Tag("slow")
@Timeout(120)
class TlsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource(names = {"RDMA", "NIO"})
    void bytesAndTheHalfClosePass(Loop loop) throws Exception {
        try (Stack stack = secured(authority("ours"), loop)) {
            Pair pair = Peer.pair(stack.server().childOption(ChannelOption.ALLOW_HALF_CLOSURE, true), stack.client());
            for (int length = 1; length < 10 << 20; length *= 7) {
                pair.server().sendTo(pair.client(), length);
                pair.client().sendTo(pair.server(), length);
            }
            pair.client().channel.shutdownOutput().sync();
            Deadline.await("the half close", pair.server().channel::isInputShutdown);
            pair.server().sendTo(pair.client(), 1000);
            pair.server().channel.close().sync();
            pair.client().awaitClose();
            assertFalse(pair.client().failure.isDone());
        }
    }

    @Test
    void aClientWithoutTlsOrWithAnotherAuthorityNeverReachesThePipeline() throws Exception {
        try (Stack ours = secured(authority("ours"), Loop.RDMA);
                Stack other = secured(authority("other"), Loop.RDMA);
                var plain = new Stack("iwarp", Loop.RDMA)) {
            Server server = Peer.listen(ours.server());
            for (Stack stranger : new Stack[] {other, plain}) {
                Throwable cause = stranger.client()
                        .handler(new Peer())
                        .connect(server.address())
                        .await()
                        .cause();
                assertInstanceOf(ConnectException.class, cause);
                assertTrue(cause.getMessage().matches("(?s).*(TLS|certificate).*"), cause::toString);
            }
            assertNull(server.accepted().peek());
            new Pair(Peer.connect(ours.client(), server.address()), server.next()).exchange();
        }
    }

    private static X509Bundle authority(String name) throws Exception {
        return new CertificateBuilder()
                .subject("CN=" + name)
                .setIsCertificateAuthority(true)
                .buildSelfSigned();
    }

    private Stack secured(X509Bundle authority, Loop loop) throws Exception {
        X509Bundle own = new CertificateBuilder()
                .subject("CN=localhost")
                .addSanDnsName("localhost")
                .addSanIpAddress("127.0.0.1")
                .buildIssuedBy(authority);
        var tls = TlsOptions.ofPem(
                saved(own.getCertificatePEM()), saved(own.getPrivateKeyPEM()), saved(authority.getCertificatePEM()));
        var adapter = InterfaceAdapter.open("iwarp", AdapterOptions.defaults().withTls(tls));
        return new Stack(adapter, RdmaSocketOptions.defaults(), loop, 1);
    }

    private Path saved(String pem) throws Exception {
        return Files.writeString(Files.createTempFile(folder, null, ".pem"), pem);
    }
}

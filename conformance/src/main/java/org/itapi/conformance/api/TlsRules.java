package org.itapi.conformance.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.itapi.AdapterOptions;
import org.itapi.AsyncEvent;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionRequest;
import org.itapi.Counter;
import org.itapi.EventDispatcher;
import org.itapi.IwarpOptions;
import org.itapi.ListenOptions;
import org.itapi.PeerAttributes;
import org.itapi.PeerAttributes.Admission;
import org.itapi.PeerIdentity;
import org.itapi.PeerMatch;
import org.itapi.PeerTable;
import org.itapi.Status;
import org.itapi.TlsOptions;
import org.itapi.Transport;
import org.itapi.conformance.Rule;
import org.itapi.conformance.harness.Authority;
import org.itapi.conformance.harness.Authority.Issued;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Authentication. Each case has an authority of its own, whatever the target's options are. */
@SuppressWarnings("NullAway.Init") // Each rule starts with open().
final class TlsRules extends ApiRules {
    private static final String CLIENT = "URI:spiffe://example.org/client";
    private static final String SERVER = "DNS:server.example.org";
    private static final PeerAttributes ALLOW = PeerAttributes.defaults();
    private static final PeerAttributes DENY = ALLOW.withAdmission(Admission.DENY);

    private final Authority authority = new Authority();
    private EventDispatcher<AsyncEvent> errors;

    @Test
    @Rule(
            id = "TLS-1",
            source = "ConnectionInfo.peerIdentity",
            text = "Both sides, and the request, report the peer's certificate and names.",
            needs = Capability.TLS)
    void identities() throws Exception {
        Issued client = authority.issue(CLIENT, "DNS:*.Clients.example.org");
        open(TlsOptions.of(authority.context(client)), server());
        ConnectionRequest request = pair.request();
        PeerIdentity identity = request.info().peerIdentity().orElseThrow();
        assertEquals(List.of(CLIENT, "DNS:*.clients.example.org"), identity.names());
        assertEquals(PeerIdentity.of(List.of(client.certificate())).certificates(), identity.certificates());
        assertTrue(identity.proves("one.clients.example.org"));
        assertFalse(identity.proves("two.labels.clients.example.org") || identity.proves("clients.example.org"));
        request.accept(b.endpoint());
        pair.established().sync();
        assertEquals(identity.names(), namesSeenBy(b));
        assertEquals(SERVER, namesSeenBy(a).getFirst());
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"CERTIFICATE_MISSING", "CERTIFICATE_UNTRUSTED", "CERTIFICATE_EXPIRED", "NOT_AUTHENTICATED"})
    @Rule(
            id = "TLS-2",
            source = "TlsOptions",
            text = "A client without a good certificate fails with its own cause on both sides, and makes no request.",
            needs = Capability.TLS)
    void badClient(Status cause) throws Exception {
        a = fixture().side(AdapterOptions.defaults());
        listenWith(server());
        ConnectOptions connect = ConnectOptions.defaults().withTimeout(arrival());
        a.endpoint()
                .connect(
                        b.address(),
                        switch (cause) {
                            case CERTIFICATE_MISSING -> connect.withTls(TlsOptions.of(authority.context(null)));
                            case NOT_AUTHENTICATED -> connect;
                            default -> connect.withTls(pem(bad(cause, CLIENT)));
                        });
        assertEquals(cause, a.terminal().status());
        assertHandshakeFailed(cause);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"CERTIFICATE_UNTRUSTED", "CERTIFICATE_EXPIRED", "NAME_MISMATCH"})
    @Rule(
            id = "TLS-3",
            source = "TlsOptions",
            text = "A connect to a listener without a good certificate for its address fails with that cause.",
            needs = Capability.TLS)
    void badListener(Status cause) {
        open(client(), pem(cause == Status.NAME_MISMATCH ? authority.issue(SERVER) : bad(cause, ownAddress())));
        a.endpoint().connect(b.address(), ConnectOptions.defaults().withTimeout(arrival()));
        assertEquals(cause, a.terminal().status());
        assertHandshakeFailed(cause == Status.NAME_MISMATCH ? Status.PEER_LOST : cause);
    }

    @Test
    @Rule(
            id = "TLS-4",
            source = "TlsOptions.withPeerName",
            text = "A connect wants the host's name, unless the options or the peer table name another.",
            needs = Capability.TLS)
    void expectedNames() throws IOException {
        open(client(), pem(authority.issue(SERVER)));
        var named = new InetSocketAddress(
                InetAddress.getByAddress(
                        "Server.example.org", target().address().getAddress()),
                b.address().getPort());
        a.endpoint().connect(named, ConnectOptions.defaults().withTimeout(arrival()));
        b.take(b.requests(), "the request").accept(b.endpoint());
        pair.established().sync();

        TlsOptions expecting = client().withPeerName("server.example.org.");
        assertEquals(Optional.of(SERVER), expecting.peerName());
        ConnectOptions connect = ConnectOptions.defaults().withTls(expecting);
        assertEquals(Optional.of(expecting), connect.tls());
        pair.sibling().request(connect).reject();

        a.adapter().peers().put(self(), ALLOW.withAuthentication("other.example.org", SERVER));
        pair.sibling().connect().sync();
        a.adapter().peers().put(self(), ALLOW.withAuthentication("other.example.org"));
        assertTurnedAway(Status.NAME_MISMATCH);
    }

    @Test
    @Rule(
            id = "TLS-5",
            source = "PeerMatch.name",
            text = "A name's entry wins over the wildcard's, but lifts no denial or demand of an address entry.",
            needs = Capability.TLS)
    void entriesByName() {
        open(client(), server());
        PeerTable table = b.adapter().peers();
        PeerMatch client = PeerMatch.name("SPIFFE://Example.org/client");
        assertEquals(Optional.of(CLIENT), client.certifiedName());
        table.put(PeerMatch.any(), DENY);
        table.put(PeerMatch.name("spiffe://example.org/Client"), ALLOW);
        assertTurnedAway(Status.NAME_DENIED);
        table.put(client, ALLOW);
        pair.sibling().connect().sync();
        table.put(self(), ALLOW.withAuthentication("DNS:other.example.org"));
        assertTurnedAway(Status.NAME_MISMATCH);
        table.put(self(), DENY);
        assertTurnedAway(Status.ADDRESS_DENIED);
        eventually(() -> b.adapter().statistics().count(Counter.DENIED_PEERS) == 3, "the denials are counted");
        refused(Status.INVALID_ARGUMENT, () -> PeerMatch.name("two words"), "two words");
    }

    @ParameterizedTest(name = "at the listener: {0}")
    @ValueSource(booleans = {true, false})
    @Rule(
            id = "TLS-6",
            source = "PeerTable",
            text = "Denying a name breaks its live connections, and turns away its next.",
            needs = Capability.TLS)
    void deniedName(boolean atListener) {
        open(client(), server());
        pair.connect();
        Side denier = atListener ? b : a;
        denier.adapter().peers().put(PeerMatch.name(atListener ? CLIENT : SERVER), DENY);
        assertEquals(Status.NAME_DENIED, denier.terminal().status());
        assertTurnedAway(Status.NAME_DENIED);
    }

    @Test
    @Rule(
            id = "TLS-7",
            source = "PeerAttributes.withAuthentication",
            text = "A peer that must authenticate gets no connection in clear text, in either role, but does over TLS.",
            needs = Capability.TLS)
    void authenticationRequired() {
        a = fixture().side(AdapterOptions.defaults());
        b = fixture().side(AdapterOptions.defaults());
        pair = new Pair(a, b).connect();
        assertEquals(Optional.empty(), b.endpoint().connection().orElseThrow().peerIdentity());
        PeerAttributes strict = ALLOW.withAuthentication();
        assertTrue(strict.authentication() && strict.authenticationNames().isEmpty() && !ALLOW.authentication());
        b.adapter().peers().put(self(), strict);
        assertEquals(Status.NOT_AUTHENTICATED, b.terminal().status());
        assertTurnedAway(Status.NOT_AUTHENTICATED);

        b.adapter().peers().remove(self());
        a.adapter().peers().put(PeerMatch.any(), strict);
        assertTurnedAway(Status.NOT_AUTHENTICATED);

        b.adapter().peers().put(self(), strict);
        Pair secure = pair.sibling();
        assertTrue(secure.passive()
                .listen(ListenOptions.defaults().withTls(server()))
                .options()
                .tls()
                .isPresent());
        secure.request(ConnectOptions.defaults().withTls(client()))
                .accept(secure.passive().endpoint());
        secure.established().sync();
    }

    @Test
    @Rule(
            id = "TLS-8",
            source = "TlsOptions.ofPem",
            text =
                    "New connections use replaced files, or the last good ones while those are unusable. Old ones go on.",
            needs = Capability.TLS)
    void replacedFiles() throws IOException {
        Path certificate = fixture().file();
        Path key = fixture().file();
        Path trusted = fixture().file();
        authority.write(authority.issue(SERVER, ownAddress()), certificate, key, trusted);
        TlsOptions files = TlsOptions.ofPem(certificate, key, trusted);
        SSLContext first = files.context();
        open(client(), files);
        pair.connect();

        Files.writeString(key, "");
        assertEquals(SERVER, namesSeenBy(pair.sibling().connect().active()).getFirst());
        authority.write(authority.issue(ownAddress()), certificate, key, trusted);
        assertEquals(1, namesSeenBy(pair.sibling().connect().active()).size());
        assertNotSame(first, files.context());
        pair.sync();
    }

    @Test
    @Rule(
            id = "TLS-9",
            source = "TlsOptions.ofPkcs12",
            text = "A PKCS#12 store serves with its own authorities or a file's, and a wrong password is named.",
            needs = Capability.TLS)
    void stores() throws Exception {
        char[] password = "a secret".toCharArray();
        Path store = fixture().file();
        try (OutputStream out = Files.newOutputStream(store)) {
            authority.store(authority.issue(ownAddress()), password).store(out, password);
        }
        Path passwordFile = Files.writeString(fixture().file(), "a secret\r\n");
        Map<String, String> settings = Map.of("store", store.toString(), "password-file", passwordFile.toString());
        assertEquals(settings, TlsOptions.ofSettings(settings).settings());
        refused(Status.INVALID_ARGUMENT, () -> TlsOptions.ofPkcs12(store, new char[] {'x'}), "password");
        refused(Status.INVALID_ARGUMENT, () -> TlsOptions.ofSettings(Map.of("cert", store.toString())), "key");
        open(
                TlsOptions.ofPkcs12(store, password, Path.of(client().settings().getOrDefault("ca", ""))),
                TlsOptions.ofSettings(settings));
        pair.connect().sync();
    }

    @ParameterizedTest(name = "ALPN \"{0}\"")
    @ValueSource(strings = {"h2", "", "itapi-mpa/1"})
    @Rule(
            id = "TLS-10",
            source = "Status.ALPN_MISMATCH",
            text = "On iWARP, a client with another ALPN name or none, or with a forged record, makes no request.",
            needs = Capability.TLS)
    void foreignClient(String protocol) throws Exception {
        assumeTrue(fixture().info().transport() == Transport.IWARP, "The adapter's transport is not iWARP.");
        listenWith(server());
        Socket tcp =
                fixture().own(new Socket(b.address().getAddress(), b.address().getPort()));
        tcp.setSoTimeout((int) arrival().toMillis());
        var socket = (SSLSocket)
                authority.context(authority.issue(CLIENT)).getSocketFactory().createSocket(tcp, null, 0, false);
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setApplicationProtocols(protocol.isEmpty() ? new String[0] : new String[] {protocol});
        socket.setSSLParameters(parameters);
        try {
            socket.startHandshake();
            byte[] forged = new byte[45];
            System.arraycopy(new byte[] {23, 3, 3, 0, 40}, 0, forged, 0, 5);
            tcp.getOutputStream().write(forged);
        } catch (SSLException refused) {
            assertEquals("h2", protocol, refused::toString);
        }
        assertHandshakeFailed(protocol.startsWith("itapi") ? Status.BAD_RECORD : Status.ALPN_MISMATCH);
    }

    @Test
    @Rule(
            id = "TLS-11",
            source = CAPABILITIES,
            text = "An adapter that cannot authenticate refuses TLS options, names and the attribute.")
    void refusedWithoutTls() {
        assumeFalse(has(Capability.TLS), "The adapter has TLS.");
        open();
        TlsOptions tls = client();
        AdapterOptions options = target().options().withTls(tls);
        assertEquals(Optional.of(tls), options.tls());
        refused(Status.UNSUPPORTED, () -> fixture().side(options), Capability.TLS);
        refused(Status.UNSUPPORTED, () -> b.listen(ListenOptions.defaults().withTls(tls)), Capability.TLS);
        refused(
                Status.UNSUPPORTED,
                () -> a.endpoint()
                        .connect(b.address(), ConnectOptions.defaults().withTls(tls)),
                Capability.TLS);
        refused(Status.UNSUPPORTED, () -> a.adapter().peers().put(PeerMatch.name(SERVER), ALLOW), Capability.TLS);
        refused(Status.UNSUPPORTED, () -> a.adapter().peers().put(self(), ALLOW.withAuthentication()), Capability.TLS);
        pair.connect().sync();
    }

    @ParameterizedTest(name = "set: {0}")
    @ValueSource(booleans = {false, true})
    @Rule(
            id = "TLS-12",
            source = "IwarpOptions.crcOverTls",
            text = "A TLS connection has CRC only if a side has set it.",
            needs = {Capability.TLS, Capability.IWARP_OPTIONS})
    void crc(boolean set) {
        IwarpOptions plain = IwarpOptions.defaults();
        assumeFalse(plain.crcOverTls(), "A setting asks for CRC.");
        open(client(), server());
        a.use(DEFAULTS.withIwarp(set ? plain.withCrc(true) : plain));
        b.use(DEFAULTS.withIwarp(plain));
        pair.connect().sync();
        assertEquals(
                set,
                b.endpoint().connection().orElseThrow().iwarp().orElseThrow().crc());
    }

    private void open(TlsOptions client, TlsOptions server) {
        a = fixture().side(target().options().withTls(client));
        listenWith(server);
        pair = new Pair(a, b);
    }

    private void listenWith(TlsOptions server) {
        b = fixture().side(target().options().withTls(server));
        errors = b.adapter().createAsyncDispatcher(16);
        b.listen(ListenOptions.defaults().withHandshakeTimeout(arrival()));
    }

    private TlsOptions client() {
        return pem(authority.issue(CLIENT));
    }

    private TlsOptions server() {
        return pem(authority.issue(SERVER, ownAddress()));
    }

    private TlsOptions pem(Issued own) {
        return authority.write(
                own, fixture().file(), fixture().file(), fixture().file());
    }

    private Issued bad(Status cause, String name) {
        Authority issuer = cause == Status.CERTIFICATE_UNTRUSTED ? new Authority() : authority;
        return issuer.issue(Instant.now().plusSeconds(cause == Status.CERTIFICATE_EXPIRED ? -3600 : 3600), name);
    }

    private String ownAddress() {
        return "IP:" + target().address().getHostAddress();
    }

    private PeerMatch self() {
        return PeerMatch.address(target().address());
    }

    private static List<String> namesSeenBy(Side side) {
        return side.endpoint()
                .connection()
                .orElseThrow()
                .peerIdentity()
                .orElseThrow()
                .names();
    }

    private void assertHandshakeFailed(Status cause) {
        AsyncEvent event = b.take(errors, "the failed handshake");
        assertEquals(AsyncEvent.Kind.HANDSHAKE_FAILED, event.kind());
        assertEquals(
                cause,
                event.failure().orElseThrow().status(),
                () -> event.failure().toString());
        assertEquals(0, b.requests().pending(), "Requests that the application sees");
    }

    private void assertTurnedAway(Status cause) {
        Side caller = a.sibling();
        caller.endpoint().connect(b.address(), ConnectOptions.defaults().withTimeout(arrival()));
        assertEquals(cause, caller.terminal().status());
        assertEquals(0, b.requests().pending(), "Requests that the application sees");
    }
}

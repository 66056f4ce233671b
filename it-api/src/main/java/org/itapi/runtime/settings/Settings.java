package org.itapi.runtime.settings;

import static org.itapi.runtime.settings.Syntax.FILE;
import static org.itapi.runtime.settings.Syntax.SWITCH;
import static org.itapi.runtime.settings.Syntax.TEXT;
import static org.itapi.runtime.settings.Syntax.TIMEOUT;
import static org.itapi.runtime.settings.Syntax.TIMEOUT_OR_ZERO;
import static org.itapi.runtime.settings.Syntax.bytes;
import static org.itapi.runtime.settings.Syntax.duration;
import static org.itapi.runtime.settings.Syntax.matching;
import static org.itapi.runtime.settings.Syntax.number;
import static org.itapi.runtime.settings.Syntax.size;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The table of settings. The parser, {@code itapi-settings(7)} and {@code itapi info} all come from it.
 *
 * <p>A row named {@code PROVIDER.NAME} also reaches that provider through {@code AdapterOptions.settings()}, if {@code
 * Provider.settings()} has {@code NAME} and the code has not set it.
 */
public final class Settings {
    static final String PREFIX = "itapi.";

    private static final List<Setting<?>> ROWS = new ArrayList<>();

    public static final Setting<String> ADAPTER =
            row("adapter", TEXT, "the best that is up", "The adapter that InterfaceAdapter.open() opens.");
    public static final Setting<Duration> CONNECT_TIMEOUT =
            row("connect-timeout", TIMEOUT, "10s", "How long a connect or an accept may take.");
    public static final Setting<Duration> DISCONNECT_TIMEOUT = row(
            "disconnect-timeout",
            TIMEOUT,
            "the connect timeout",
            "How long a disconnect may take before it breaks the connection.");
    public static final Setting<Duration> RECEIVER_TIMEOUT =
            row("receiver-timeout", TIMEOUT_OR_ZERO, "1s", "How long a message waits for this side to post a receive.");
    public static final Setting<Duration> PEER_TIMEOUT = row(
            "peer-timeout",
            TIMEOUT,
            "30s",
            "The time within which a vanished host is noticed. Only if it is set does shm give up on a stopped peer.");
    public static final Setting<Duration> STALL_TIMEOUT = row(
            "stall-timeout",
            TIMEOUT,
            "2s",
            "How long an unlink, a close or a modify waits for a peer that has stopped.");
    public static final Setting<Duration> HANDSHAKE_TIMEOUT =
            row("handshake-timeout", TIMEOUT, "10s", "How long a listener waits for a peer to send its request.");
    public static final Setting<Integer> HANDSHAKE_LIMIT = row(
            "handshake-limit",
            number(1, 1_000_000),
            "1024",
            "How many of a listener's peers may be part way through their request.");
    public static final Setting<Duration> ANSWER_TIMEOUT = row(
            "answer-timeout", TIMEOUT, "1min", "How long a request waits for the application before it is rejected.");
    public static final Setting<Duration> SPIN_LIMIT = row(
            "spin-limit",
            duration(Duration.ZERO, Duration.ofMinutes(1)),
            "50us",
            "How long a blocking call may poll before it sleeps. With 0 it sleeps at once.");
    public static final Setting<Integer> HUGE_PAGES_FROM = row(
            "huge-pages-from",
            size(1 << 20, 1 << 30),
            "never",
            "Allocations of this size or more take huge pages, or ordinary ones if the host has none to give.");
    public static final Setting<Boolean> KNOWN_USERS_ONLY = row(
            "known-users-only",
            SWITCH,
            "false",
            "On adapters that know users: whether connects, datagrams and lookups deal only with this user and those in the peer table.");
    public static final Setting<Path> CAPTURE = row(
            "capture",
            FILE,
            "none",
            "On adapters that can capture: a pcap file for all traffic, payloads and keys included. If it exists, a number is added to its name.");
    public static final Setting<Boolean> JMX =
            row("jmx", SWITCH, "true", "Whether each adapter has an MXBean, which itapi status needs.");
    public static final Setting<Integer> SERVICE_LEVEL = row(
            "service-level",
            number(0, 15),
            "the path's",
            "On adapters with fabric options: InfiniBand's service level.");
    public static final Setting<Integer> TRAFFIC_CLASS = row(
            "traffic-class",
            number(0, 255),
            "the path's",
            "On adapters with fabric options: the traffic class, which is four times the DSCP, plus the ECN bits.");
    public static final Setting<Integer> RETRY_COUNT = row(
            "retry-count",
            number(0, 7),
            "7",
            "On adapters with fabric options: how often an unacknowledged packet is sent again.");

    /** Each is the setting of {@code TlsOptions.ofSettings} that has the last part of its name. */
    public static final List<Setting<?>> TLS = List.of(
            row(
                    "tls.cert",
                    FILE,
                    "none",
                    "Turns TLS on, with this PEM certificate and its chain. A network adapter without TLS then refuses to open."),
            row("tls.key", FILE, "none", "The certificate's key, as PEM in PKCS#8."),
            row("tls.ca", FILE, "none", "The authorities that may vouch for a peer, as PEM."),
            row(
                    "tls.store",
                    FILE,
                    "none",
                    "Turns TLS on, with a PKCS#12 store in place of the certificate and the key."),
            row("tls.password-file", FILE, "none", "A file whose first line is the store's password."),
            row(
                    "tls.name",
                    TEXT,
                    "the host that is called",
                    "The DNS name, IP address or URI that every peer's certificate must have."));

    public static final Setting<Integer> IWARP_REVISION =
            row("iwarp.revision", number(0, 2), "2", "The MPA revision: 0 for RDMAC, 1 for RFC 5044, 2 for RFC 6581.");
    public static final Setting<Boolean> IWARP_CRC = row(
            "iwarp.crc",
            SWITCH,
            "true",
            "Whether this side asks for CRC. It is used if either side asks, and always in revision 0. With TLS it is off unless set.");
    public static final Setting<Boolean> IWARP_MARKERS =
            row("iwarp.markers", SWITCH, "false", "Whether this side asks for markers. Revision 0 always has them.");
    public static final Setting<Integer> IWARP_SEGMENT_SIZE = row(
            "iwarp.segment-size",
            size(0, 65_535),
            "0",
            "The TCP segment size that each FPDU must fit. With 0, the interface's MTU decides.");
    public static final Setting<Integer> IWARP_SEND_BUFFER =
            row("iwarp.send-buffer", size(0, 1 << 30), "0", "The socket's send buffer. With 0, the system decides.");
    public static final Setting<Integer> IWARP_RECEIVE_BUFFER = row(
            "iwarp.receive-buffer", size(0, 1 << 30), "0", "The socket's receive buffer. With 0, the system decides.");
    public static final Setting<Boolean> IWARP_NO_DELAY =
            row("iwarp.no-delay", SWITCH, "true", "Whether TCP sends short segments at once.");
    public static final Setting<Duration> IWARP_FIRST_MESSAGE_DELAY = row(
            "iwarp.first-message-delay",
            TIMEOUT_OR_ZERO,
            "0",
            "How long an initiator holds its first FPDU, for a responder that would miss it.");

    static {
        row(
                "shm.allocations",
                Syntax.oneOf("shared", "private"),
                "shared",
                "Whether trusted peers may map allocated memory. Private memory is quicker to allocate, and slower to reach.");
        row(
                "roce.mtu",
                Syntax.oneOf("256", "512", "1024", "2048", "4096"),
                "the interface's",
                "The largest path MTU, for a network with a link that is smaller than the ends'.");
        row(
                "verbs.inline-size",
                bytes(0, 4096),
                "64, or the device's most",
                "The longest Send or Write that is copied into its work request.");
        row(
                "verbs.signal-every",
                number(1, 4096),
                "1",
                "How many unsignalled posts may share one completion of the device.");
        row("verbs.relaxed-ordering", SWITCH, "false", "Whether the device may reorder its writes on the PCIe bus.");
        row(
                "verbs.completion-vectors",
                matching("all, or a list such as 0-3,8", "all|\\d[-,\\d ]*"),
                "all",
                "The completion vectors that dispatchers take in turn.");
        row(
                "verbs.rnr-retries",
                matching("a number from 0 to 6, or unlimited", "[0-7]|unlimited"),
                "6",
                "How often a peer sends a message again that found no receive.");
        row(
                "verbs.rnr-timer",
                duration(Duration.ofNanos(10_000), Duration.ofNanos(655_360_000)),
                "a sixth of the receiver timeout",
                "How long the peer waits before each such try.");
    }

    private Settings() {}

    public static List<Setting<?>> rows() {
        return List.copyOf(ROWS);
    }

    private static <T> Setting<T> row(String name, Syntax<T> syntax, String fallback, String meaning) {
        var setting = new Setting<>(PREFIX + name, syntax, fallback, meaning);
        ROWS.add(setting);
        return setting;
    }
}

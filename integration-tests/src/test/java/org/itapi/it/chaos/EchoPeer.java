package org.itapi.it.chaos;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel.MapMode;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.itapi.Access;
import org.itapi.AggregateDispatcher;
import org.itapi.Completion;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionRequest;
import org.itapi.Endpoint;
import org.itapi.EventDispatcher;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.SoftwareDispatcher;
import org.itapi.SoftwareEvent;
import org.itapi.Status;
import org.itapi.testing.Child;
import org.itapi.testing.Node;
import org.itapi.testing.Tally;

/**
 * The process that faults are done to. It grants each connection memory, answers each message, and holds its own
 * endpoints to a {@link Tally}. Its parent can have it misbehave, and run it short of descriptors or memory.
 */
final class EchoPeer extends Node {
    static final int DATA = 64 << 10;

    /** Small runs start quickly with the first compiler alone. With -Dchaos.hot=true, both sides get the second too. */
    static final String COMPILERS = "-XX:TieredStopAtLevel=" + (Boolean.getBoolean("chaos.hot") ? 4 : 1);

    private static final Access[] RIGHTS = {Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC};

    /** Low limits, so that running into them is cheap and harms nobody else. */
    private static final List<String> LIMITED =
            List.of("prlimit", "--nofile=256", "--as=8000000000", "--fsize=16777216");

    /** What a connection does after the number of messages that its private data gives. */
    enum Turn {
        NOTHING,
        CLOSE_ENDPOINT,
        CLOSE_REGION,
        STOP_RECEIVING,
        /** Its memory is a mapped file, which it cuts short. */
        CUT_FILE
    }

    private static final class Session {
        final Tally tally = new Tally();
        LocalMemoryRegion memory;
        Path file;
        Turn turn;
        int messagesLeft;
    }

    private final List<FileInputStream> hoard = new ArrayList<>();
    private final InetSocketAddress address;
    private EventDispatcher<ConnectionEvent> outcomes;
    private Object[] ballast;
    private int sessions;

    private EchoPeer(String name, InetSocketAddress asked) {
        super(name);
        address = adapter.listen(asked, requests).address();
    }

    static Child start(List<String> wrapper, String adapter, String host, int port) throws IOException {
        return new Child(
                Stream.concat(wrapper.stream(), LIMITED.stream()).toList(),
                List.of(COMPILERS, "-Xmx16m"),
                EchoPeer.class,
                adapter,
                host,
                port);
    }

    /** Takes the adapter, the address and the port. It replies with the port, and ends when its input does. */
    public static void main(String[] arguments) throws IOException {
        var peer = new EchoPeer(arguments[0], new InetSocketAddress(arguments[1], Integer.parseInt(arguments[2])));
        SoftwareDispatcher commands = peer.adapter.createSoftwareDispatcher(4);
        AggregateDispatcher events =
                peer.adapter.createAggregateDispatcher(peer.requests, peer.connections, peer.completions, commands);
        Thread.ofPlatform().daemon().start(() -> {
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                    .lines()
                    .forEach(commands::post);
            Runtime.getRuntime().halt(0);
        });
        Child.reply(peer.address.getPort());
        while (true) {
            switch (events.take(Duration.ofDays(1))) {
                case ConnectionRequest request -> peer.accept(request);
                case ConnectionEvent event -> peer.happened(event);
                case Completion completion -> peer.completed(completion);
                case SoftwareEvent command -> Child.reply(peer.obey((String) command.payload()));
                default -> throw new IllegalStateException("An event of no member");
            }
        }
    }

    private void accept(ConnectionRequest request) throws IOException {
        var session = new Session();
        session.turn = Turn.values()[request.privateData()[0]];
        session.messagesLeft = request.privateData()[1];
        try {
            session.file = session.turn == Turn.CUT_FILE ? Files.createTempFile("itapi-chaos", "") : null;
            session.memory = session.file == null
                    ? zone.allocate(2 * DATA + 8, RIGHTS)
                    : zone.map(session.file, 0, 2 * DATA + 8, MapMode.READ_WRITE, RIGHTS);
        } catch (ItException e) {
            assertEquals(Status.NO_RESOURCES, e.status(), e::toString);
            request.reject();
            return;
        }
        Endpoint endpoint = endpoint(patient().withReceiverTimeout(Duration.ofMillis(5)));
        endpoint.attach(session);
        endpoint.postReceive(session.memory.slice(DATA + 8, DATA), session.tally.receive());
        request.accept(endpoint, session.memory.remoteBuffer().toBytes());
        sessions++;
    }

    private void completed(Completion completion) {
        Endpoint endpoint = completion.endpoint();
        var session = (Session) endpoint.attachment();
        session.tally.completed(completion);
        if (completion.operation() != Operation.RECEIVE || !completion.isSuccess() || !endpoint.isOpen()) {
            return;
        }
        Turn turn = session.messagesLeft-- == 0 ? session.turn : Turn.NOTHING;
        if (turn != Turn.STOP_RECEIVING && session.memory.isOpen()) {
            endpoint.postReceive(session.memory.slice(DATA + 8, DATA), session.tally.receive());
        }
        endpoint.postSend(LocalBuffer.EMPTY, session.tally.send());
        if (turn == Turn.CUT_FILE) {
            cutShort(session.file);
        }
        if (turn == Turn.CLOSE_ENDPOINT) {
            endpoint.close();
        }
        if (turn == Turn.CLOSE_ENDPOINT || turn == Turn.CLOSE_REGION) {
            session.memory.close();
        }
    }

    private static void cutShort(Path file) {
        try {
            Files.write(file, new byte[0]);
            Files.delete(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void happened(ConnectionEvent event) {
        var session = (Session) event.endpoint().attachment();
        session.tally.happened(event);
        if (event.isTerminal()) {
            while (completions.drain(this::completed, 64) > 0) {}
            session.tally.assertSettled();
            event.endpoint().close();
            session.memory.close();
            sessions--;
        }
    }

    private Object obey(String command) throws IOException {
        switch (command) {
            case "take descriptors" -> takeDescriptors();
            case "free descriptors" -> {
                for (FileInputStream file : hoard) {
                    file.close();
                }
                hoard.clear();
            }
            case "allocate too much" -> {
                // Beyond the address space; and beyond the largest file, which bounds the backing store of shm.
                assertRefused(16L << 30);
                if (adapter.name().equals("shm")) {
                    assertRefused(32 << 20);
                }
            }
            case "fill the heap" -> fillHeap();
            case "pause me" -> Child.pauseParent(Duration.ofMillis(100));
            case "count" -> {}
            default -> throw new IllegalArgumentException(command);
        }
        return sessions;
    }

    private void assertRefused(long size) {
        ItException refusal = assertThrows(ItException.class, () -> zone.allocate(size));
        assertEquals(Status.NO_RESOURCES, refusal.status(), refusal::toString);
        assertTrue(refusal.getMessage().contains(String.valueOf(size)), refusal::toString);
    }

    private void takeDescriptors() throws IOException {
        loadClasses();
        try {
            while (true) {
                hoard.add(new FileInputStream("/dev/null"));
            }
        } catch (IOException full) {
            assertTrue(hoard.size() < 256, full::toString);
        }
        Status status;
        try (Endpoint endpoint = zone.createEndpoint(completions, outcomes)) {
            if (adapter.info().name().equals("roce")) {
                // Its connections share a socket, but a new listener on loopback needs its own.
                adapter.listen(new InetSocketAddress(address.getAddress(), 0), adapter.createRequestDispatcher(1));
            }
            endpoint.connect(address, new byte[2]);
            status = outcomes.take(WAIT).status();
        } catch (ItException e) {
            status = e.status();
        }
        assertEquals(Status.NO_RESOURCES, status, "a connect with no descriptor left");
    }

    /** An application has its classes in jars, which are open already. Here they may be files, each needing a descriptor. */
    private void loadClasses() throws IOException {
        if (outcomes != null) {
            return;
        }
        outcomes = adapter.createConnectionDispatcher(1);
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            Path root = Path.of(entry);
            if (Files.isDirectory(root.resolve("org/itapi"))) {
                try (Stream<Path> files = Files.walk(root.resolve("org/itapi"))) {
                    files.map(file -> root.relativize(file).toString())
                            .filter(
                                    name -> name.matches(
                                            "org/itapi/([^/]+|(cm|spi|runtime|kit|shm|iwarp|roce|testing|it/chaos)/.*)\\.class"))
                            .filter(name -> !name.contains("jcstress"))
                            .map(name -> name.replace(".class", "").replace('/', '.'))
                            .forEach(name -> Class.forName(EchoPeer.class.getModule(), name));
                }
            }
        }
    }

    /** Leaves the adapter's own threads with no heap for a while. */
    private void fillHeap() {
        LockSupport.parkNanos(1);
        for (int size = 1 << 16; size > 0; size /= 16) {
            try {
                while (true) {
                    var link = new Object[size];
                    link[0] = ballast;
                    ballast = link;
                }
            } catch (OutOfMemoryError full) {
                LockSupport.parkNanos(2_000_000);
            }
        }
        LockSupport.parkNanos(20_000_000);
        ballast = null;
    }
}

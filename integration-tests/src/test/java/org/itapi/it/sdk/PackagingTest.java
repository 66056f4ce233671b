package org.itapi.it.sdk;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.ref.WeakReference;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.itapi.Access;
import org.itapi.AdapterInfo;
import org.itapi.ConnectionEvent.Kind;
import org.itapi.Endpoint;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.spi.Provider;
import org.itapi.testing.Child;
import org.itapi.testing.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The adapters are found, and let go of, however an application packages and loads them. */
class PackagingTest {
    private static final List<String> ADAPTERS = List.of("shm", "iwarp");
    private static final InheritableThreadLocal<Object> REQUEST_SCOPE = new InheritableThreadLocal<>();

    @Test
    void aJarThatLostItsServiceFilesHasEveryAdapter() throws Exception {
        try (var merged = new SdkCopy(false)) {
            assertEquals(new Names().call(), under(merged, merged.make(Names.class)));
        }
    }

    @Test
    void aContextLoaderThatCannotSeeTheSdkHidesNothing() throws Exception {
        List<String> all = new Names().call();

        assertEquals(all, under(ClassLoader.getPlatformClassLoader(), new Names()));
        assertEquals(all, under(null, new Names()));
        try (var other = new SdkCopy(true)) {
            assertEquals(all, under(other, new Names()));
        }
    }

    /** Build tools put a required module on the module path, and may leave its providers on the class path. */
    @Test
    void providersOnTheClassPathServeTheApiAsAModule() throws Exception {
        var modules = new ArrayList<String>();
        for (String name :
                List.of("org.itapi.Endpoint", "org.itapi.cm.EndpointMachine", "com.lmax.disruptor.Sequence")) {
            modules.add(Path.of(Class.forName(name)
                            .getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI())
                    .toString());
        }

        Child.run(
                List.of(),
                List.of(
                        "-XX:TieredStopAtLevel=1",
                        "--module-path=" + String.join(File.pathSeparator, modules),
                        "--add-modules=org.itapi"),
                Traffic.class);
    }

    @Test
    void aProviderThatCannotBeLoadedIsNamed(@TempDir Path folder) throws Exception {
        Path services = Files.createDirectories(folder.resolve("META-INF/services"));
        Files.writeString(services.resolve(Provider.class.getName()), "com.example.GoneProvider");
        try (var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, Provider.class.getClassLoader())) {
            String message = assertThrows(ItException.class, () -> under(loader, () -> InterfaceAdapter.open("gone")))
                    .getMessage();

            assertTrue(message.contains("com.example.GoneProvider") && message.contains("META-INF/services"), message);
        }
    }

    @Test
    void aNotificationRunsUnderTheLoaderOfWhoeverAskedForIt() throws Exception {
        var seen = new CompletableFuture<ClassLoader>();
        try (var node = new Node("iwarp");
                var application = new URLClassLoader(new URL[0])) {
            under(application, () -> {
                node.requests.notifyWhenReady(
                        () -> seen.complete(Thread.currentThread().getContextClassLoader()));
                return null;
            });
            node.endpoint(Node.patient()).connect(node.listen());

            assertEquals(application, seen.get(Node.WAIT.toSeconds(), TimeUnit.SECONDS));
        }
    }

    /** In a new JVM, because what a class's first use keeps matters too. */
    @Test
    void loadersAreLetGo() throws Exception {
        // The JDK's caches of method handles hold classes softly.
        Child.run(
                List.of(),
                List.of("-Xmx96m", "-XX:TieredStopAtLevel=1", "-XX:SoftRefLRUPolicyMSPerMB=0", "-Ditapi.jmx=true"),
                PackagingTest.class);
    }

    static void main() throws Exception {
        var shared = new ArrayList<Node>();
        awaitCollection("An application's loader, while adapters that it opened live on", useSharedSdk(shared));
        shared.forEach(Node::close);
        awaitCollection("A loader with its own copy of the SDK, while a thread that used it lives on", useOwnSdk());
    }

    private static WeakReference<ClassLoader> useSharedSdk(List<Node> opened) throws Exception {
        var application = new URLClassLoader(new URL[0]);
        REQUEST_SCOPE.set(application);
        under(
                application,
                () -> opened.addAll(ADAPTERS.stream().map(Traffic::exchange).toList()));
        under(application, () -> {
            opened.forEach(PackagingTest::listenAndClose);
            return null;
        });
        REQUEST_SCOPE.remove();
        return new WeakReference<>(application);
    }

    /** Many times, because a close may find its work done and not wait. */
    private static void listenAndClose(Node node) {
        var address = new InetSocketAddress(Node.LOOPBACK, 0);
        var lookups = node.adapter.createServiceDispatcher(1);
        for (int i = 0; i < 20; i++) {
            node.adapter.listen(address, node.requests).close();
            node.adapter.listenForLookups(address, lookups).close();
        }
    }

    private static WeakReference<ClassLoader> useOwnSdk() throws Exception {
        try (var application = new SdkCopy(true)) {
            under(application, application.make(Traffic.class));
            return new WeakReference<>(application);
        }
    }

    private static void awaitCollection(String what, WeakReference<ClassLoader> loader) throws InterruptedException {
        for (int i = 0; i < 100 && !loader.refersTo(null); i++) {
            System.gc();
            Thread.sleep(50);
        }
        assertNull(loader.get(), what);
    }

    private static <T> T under(ClassLoader context, Callable<T> call) throws Exception {
        Thread thread = Thread.currentThread();
        ClassLoader before = thread.getContextClassLoader();
        thread.setContextClassLoader(context);
        try {
            return call.call();
        } finally {
            thread.setContextClassLoader(before);
        }
    }

    public static final class Names implements Callable<List<String>> {
        @Override
        public List<String> call() {
            return InterfaceAdapter.list().stream().map(AdapterInfo::name).toList();
        }
    }

    public static final class Traffic implements Callable<Void> {
        @Override
        public Void call() {
            ADAPTERS.forEach(adapter -> exchange(adapter).close());
            return null;
        }

        static void main() {
            assertTrue(Endpoint.class.getModule().isNamed());
            new Traffic().call();
        }

        static Node exchange(String adapter) {
            var node = new Node(adapter);
            Endpoint client = node.endpoint(Node.patient());
            Endpoint server = node.endpoint(Node.patient());
            node.connect(client, node, node.listen(), server);
            var target = node.zone.allocate(4096, Access.REMOTE_WRITE);
            server.postReceive(LocalBuffer.EMPTY, 1);
            client.postWrite(node.zone.register(Arena.ofAuto().allocate(4096)).buffer(), target.remoteBuffer(), 2);
            client.postSend(LocalBuffer.EMPTY, 3);
            for (int i = 0; i < 3; i++) {
                node.completions.take(Node.WAIT).orThrow();
            }
            // A wait on a busy connection has this thread read the sockets itself.
            assertThrows(ItException.class, () -> node.completions.take(Duration.ofMillis(5)));
            client.disconnect();
            node.expect(Kind.DISCONNECTED);
            return node;
        }
    }

    /** Loads the whole class path again, as a container does for each application. */
    private static final class SdkCopy extends URLClassLoader {
        private final boolean hasServiceFiles;

        SdkCopy(boolean hasServiceFiles) throws IOException {
            super(new URL[0], getPlatformClassLoader());
            this.hasServiceFiles = hasServiceFiles;
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                addURL(Path.of(entry).toUri().toURL());
            }
        }

        Callable<?> make(Class<?> type) throws ReflectiveOperationException {
            return (Callable<?>) loadClass(type.getName()).getConstructor().newInstance();
        }

        @Override
        public Enumeration<URL> findResources(String name) throws IOException {
            return hasServiceFiles ? super.findResources(name) : Collections.emptyEnumeration();
        }
    }
}

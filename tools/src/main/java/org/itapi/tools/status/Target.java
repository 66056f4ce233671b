package org.itapi.tools.status;

import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.rmi.server.RMISocketFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import org.itapi.tools.support.CommandFailure;

/** Another JVM of this host, reached as jconsole reaches one: an attach starts its local management agent. */
final class Target implements AutoCloseable {
    /** What JMX's stubs, open data and exceptions are made of. The other process may be less trusted than this one. */
    private static final String ANSWER_CLASSES = "maxdepth=64;java.lang.*;java.io.*;java.util.*;java.rmi.**;"
            + "javax.management.*;javax.management.openmbean.*;javax.management.remote.**;!*";

    private final long pid;
    private final JMXConnector connector;

    private Target(long pid, JMXConnector connector) {
        this.pid = pid;
        this.connector = connector;
    }

    @SuppressWarnings("BanJNDI") // The address is a stub, which is not looked up, and what is read is filtered.
    static Target attach(long pid) {
        if (ProcessHandle.of(pid).isEmpty()) {
            throw new CommandFailure("There is no process %d. Find the JVM's ID with 'ps' or 'jcmd'.".formatted(pid));
        }
        try {
            requireRunningJvm(pid);
            confineRmi();
            VirtualMachine jvm = VirtualMachine.attach(Long.toString(pid));
            String address;
            try {
                address = jvm.startLocalManagementAgent();
            } finally {
                jvm.detach();
            }
            var url = new JMXServiceURL(address);
            // Any other form would be looked up in a directory that the target chose.
            if (!url.getURLPath().startsWith("/stub/")) {
                throw new IOException("its agent has a strange address");
            }
            return new Target(pid, JMXConnectorFactory.connect(url));
        } catch (AttachNotSupportedException | IOException e) {
            throw new CommandFailure(
                    "Cannot attach to process %d: %s. Run this command as its user. Its JVM needs the module jdk.management.agent, and neither -XX:+DisableAttachMechanism nor -Xrs."
                            .formatted(pid, e.getMessage()),
                    e);
        }
    }

    /** Asks all adapters at once, since each watches itself for a moment. */
    List<Item> adapters(int limit, String peer) throws InterruptedException {
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            MBeanServerConnection beans = connector.getMBeanServerConnection();
            var answers = new ArrayList<Future<Optional<Item>>>();
            for (ObjectName name : new TreeSet<>(beans.queryNames(new ObjectName("org.itapi:type=Adapter,*"), null))) {
                answers.add(threads.submit(() -> ask(beans, name, limit, peer)));
            }
            var adapters = new ArrayList<Item>();
            for (Future<Optional<Item>> answer : answers) {
                answer.get().ifPresent(adapters::add);
            }
            return adapters;
        } catch (ExecutionException | IOException | JMException e) {
            Throwable cause = e instanceof ExecutionException ? e.getCause() : e;
            throw new CommandFailure(
                    "Process %d gave no status: %s. Check that it still runs.".formatted(pid, cause), e);
        }
    }

    @Override
    public void close() {
        try {
            connector.close();
        } catch (IOException _) {
            // The process has ended.
        }
    }

    private static Optional<Item> ask(MBeanServerConnection beans, ObjectName name, int limit, String peer)
            throws IOException, JMException {
        try {
            return Optional.of(Item.of(beans.invoke(
                    name, "status", new Object[] {limit, peer}, new String[] {"int", String.class.getName()})));
        } catch (InstanceNotFoundException closedMeanwhile) {
            return Optional.empty();
        }
    }

    /** An attach sends SIGQUIT, which ends many a program that is no JVM. Elsewhere than on Linux, the JDK alone checks. */
    private static void requireRunningJvm(long pid) throws IOException {
        Path process = Path.of("/proc", Long.toString(pid));
        if (!Files.isDirectory(process)) {
            return;
        }
        try (Stream<String> mappings = Files.lines(process.resolve("maps"), StandardCharsets.ISO_8859_1)) {
            if (mappings.noneMatch(line -> line.contains("/libjvm.so"))) {
                throw new CommandFailure(
                        "Process %d is no JVM. Give the ID of the java process itself, not of a script that started it."
                                .formatted(pid));
            }
        } catch (AccessDeniedException e) {
            throw new CommandFailure("Process %d is another user's. Run this command as that user.".formatted(pid), e);
        }
        if (Files.readAllLines(process.resolve("status"), StandardCharsets.ISO_8859_1).stream()
                .anyMatch(line -> line.matches("State:\\s+[Tt].*"))) {
            throw new CommandFailure(
                    "Process %d is stopped, so it cannot answer. Resume it with 'kill -CONT %d', or leave its debugger."
                            .formatted(pid, pid));
        }
        Path network = process.resolve("ns/net");
        if (Files.exists(network) && !Files.isSameFile(network, Path.of("/proc/self/ns/net"))) {
            throw new CommandFailure(
                    "Process %d is in another network namespace. Run this command in its container, or after 'nsenter -t %d -n'."
                            .formatted(pid, pid));
        }
    }

    /** Keeps RMI on loopback, whatever host name the target's stubs have, and bounds what it reads and how long it waits. */
    private static synchronized void confineRmi() throws IOException {
        if (RMISocketFactory.getSocketFactory() != null) {
            return;
        }
        System.getProperties().putIfAbsent("sun.rmi.transport.tcp.responseTimeout", "60000");
        if (ObjectInputFilter.Config.getSerialFilter() == null) {
            ObjectInputFilter.Config.setSerialFilter(ObjectInputFilter.Config.createFilter(ANSWER_CLASSES));
        }
        RMISocketFactory.setSocketFactory(new RMISocketFactory() {
            @Override
            public Socket createSocket(String host, int port) throws IOException {
                return new Socket(InetAddress.getLoopbackAddress(), port);
            }

            @Override
            public ServerSocket createServerSocket(int port) throws IOException {
                return new ServerSocket(port, 0, InetAddress.getLoopbackAddress());
            }
        });
    }
}

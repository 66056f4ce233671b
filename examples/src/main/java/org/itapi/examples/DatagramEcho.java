package org.itapi.examples;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.itapi.EventDispatcher;
import org.itapi.InterfaceAdapter;
import org.itapi.PostFlags;
import org.itapi.ServiceRequest;

/** Finds an echo service by lookup, sends it a datagram, and prints the echo. Arguments: ADAPTER HOST. */
public final class DatagramEcho {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final int SIZE = 256;

    private DatagramEcho() {}

    public static void main(String[] args) throws UnknownHostException {
        if (args.length != 2) {
            System.err.println("Usage: DatagramEcho ADAPTER HOST, such as: shm 127.0.0.1");
            System.exit(2);
        }
        InetAddress host = InetAddress.getByName(args[1]);
        try (var server = InterfaceAdapter.open(args[0]);
                var client = InterfaceAdapter.open(args[0])) {
            var lookups = server.createServiceDispatcher(16);
            var listener = server.listenForLookups(new InetSocketAddress(host, 0), lookups);
            var serving = CompletableFuture.runAsync(() -> echoOnce(server, host, lookups), Thread::startVirtualThread);
            System.out.println("The echo: " + ask(client, host, listener.address()));
            serving.join();
        }
    }

    private static void echoOnce(InterfaceAdapter adapter, InetAddress host, EventDispatcher<ServiceRequest> lookups) {
        // tag::server[]
        var zone = adapter.createProtectionZone();
        var completions = adapter.createCompletionDispatcher(16);
        var memory = zone.allocate(SIZE);
        var endpoint = zone.createDatagramEndpoint(host, completions);
        endpoint.postReceive(memory.slice(0, SIZE), 1); // First, because a datagram that finds none is dropped.
        lookups.take(TIMEOUT).reply(endpoint, new byte[0]);

        var received = completions.take(TIMEOUT).orThrow();
        try (var sender = zone.createAddressHandle(received.source())) {
            endpoint.postSend(memory.slice(0, received.length()), sender, 2);
            completions.take(TIMEOUT).orThrow();
        }
        // end::server[]
    }

    private static String ask(InterfaceAdapter adapter, InetAddress host, InetSocketAddress service) {
        // tag::client[]
        var zone = adapter.createProtectionZone();
        var completions = adapter.createCompletionDispatcher(16);
        var memory = zone.allocate(2 * SIZE);
        var endpoint = zone.createDatagramEndpoint(host, completions);
        var echo = zone.createAddressHandle(
                adapter.lookup(service, new byte[0], TIMEOUT).address());

        memory.segment().setString(0, "hello");
        endpoint.postReceive(memory.slice(SIZE, SIZE), 1);
        endpoint.postSend(memory.slice(0, 6), echo, 2, PostFlags.UNSIGNALLED);
        completions.take(TIMEOUT).orThrow(); // Across a network, send again after a while: either one may be lost.
        return memory.segment().getString(SIZE);
        // end::client[]
    }
}

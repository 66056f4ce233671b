package org.itapi.examples;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.itapi.sockets.RdmaSockets;

/** A server with a virtual thread for each client, and a load of clients for it. A call's answer is its text in upper case. */
public final class Rpc {
    private Rpc() {}

    public static void main(String[] args) {
        Program.run(
                args,
                "  Rpc serve ADAPTER HOST PORT\n  Rpc call ADAPTER HOST PORT CLIENTS CALLS_EACH",
                Map.of("serve", (rdma, address, _) -> Program.serve(rdma, address, Rpc::answer), "call", Rpc::load));
    }

    private static void answer(Socket socket) throws IOException {
        var in = new DataInputStream(socket.getInputStream());
        var out = new DataOutputStream(socket.getOutputStream());
        try {
            while (true) {
                out.writeUTF(in.readUTF().toUpperCase(Locale.ROOT));
            }
        } catch (EOFException e) {
            // The client has closed.
        }
    }

    private static void load(RdmaSockets rdma, InetSocketAddress address, List<String> rest)
            throws InterruptedException, ExecutionException {
        Program.require(rest.size() == 2);
        int clients = Integer.parseInt(rest.get(0));
        int calls = Integer.parseInt(rest.get(1));
        Program.require(clients >= 1 && calls >= 1);
        long start = System.nanoTime();
        long answered = 0;
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Integer>> results = IntStream.range(0, clients)
                    .mapToObj(_ -> threads.submit(() -> call(rdma, address, calls)))
                    .toList();
            for (Future<Integer> result : results) {
                answered += result.get();
            }
        }
        System.out.printf("%d calls answered correctly in %.2f s%n", answered, (System.nanoTime() - start) / 1e9);
    }

    private static int call(RdmaSockets rdma, InetSocketAddress address, int calls) throws IOException {
        try (Socket socket = Program.connect(rdma, address)) {
            var in = new DataInputStream(socket.getInputStream());
            var out = new DataOutputStream(socket.getOutputStream());
            for (int i = 0; i < calls; i++) {
                out.writeUTF("call " + i);
                if (!in.readUTF().equals("CALL " + i)) {
                    throw new IOException("Call " + i + " got a wrong answer.");
                }
            }
            return calls;
        }
    }
}

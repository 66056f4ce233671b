package org.itapi.manual.samples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import javax.management.JMException;
import javax.management.JMX;
import javax.management.ObjectName;
import org.itapi.Access;
import org.itapi.InterfaceAdapter;
import org.itapi.RemoteBuffer;
import org.itapi.management.AdapterMXBean;
import org.itapi.netty.RdmaIoHandler;
import org.itapi.netty.RdmaSocketChannel;
import org.itapi.sockets.RdmaChannel;
import org.itapi.sockets.RdmaSocket;
import org.itapi.sockets.RdmaSockets;
import org.itapi.storage.DiskTarget;
import org.itapi.storage.DiskTarget.Protocol;
import org.itapi.storage.FileDevice;

/** The samples of the layers above the API, which pages include by tag. */
record LayerSamples(InterfaceAdapter adapter) {
    String sockets() throws IOException {
        // tag::sockets[]
        try (var rdma = RdmaSockets.on(adapter)) {
            var host = InetAddress.getLoopbackAddress();
            var servers = rdma.serverSocketFactory();
            var server = servers.createServerSocket(0, 50, host);
            int port = server.getLocalPort();
            var client = rdma.socketFactory().createSocket(host, port);

            client.getOutputStream().write("hello".getBytes(UTF_8));
            client.close();
            var input = server.accept().getInputStream();
            return new String(input.readAllBytes(), UTF_8);
        }
        // end::sockets[]
    }

    static void channel(RdmaChannel channel, Consumer<ByteBuffer> consumer) {
        // tag::channel[]
        var input = ByteBuffer.allocate(4096);
        channel.onReady(() -> {
            try {
                int count;
                while ((count = channel.read(input.clear())) > 0) {
                    consumer.accept(input.flip());
                }
                if (count < 0) {
                    channel.close();
                }
            } catch (IOException e) {
                channel.close();
            }
        });
        // end::channel[]
    }

    static String memory(RdmaSocket owner, RdmaSocket peer)
            throws IOException, InterruptedException, ExecutionException {
        // tag::memory[]
        var region = owner.expose(4096, Access.REMOTE_READ);
        region.segment().setString(0, "hello");
        owner.getOutputStream().write(region.remoteBuffer().toBytes());

        byte[] key = peer.getInputStream().readNBytes(RemoteBuffer.BYTES);
        var text = ByteBuffer.allocate(5);
        peer.readRemote(RemoteBuffer.fromBytes(key), text).get();
        // end::memory[]
        return new String(text.array(), UTF_8);
    }

    static ChannelFuture netty(RdmaSockets rdma, ChannelHandler handler, InetSocketAddress address) {
        // tag::netty[]
        var group = new MultiThreadIoEventLoopGroup(RdmaIoHandler.newFactory());
        return new Bootstrap()
                .group(group)
                .channelFactory(() -> new RdmaSocketChannel(rdma))
                .handler(handler)
                .connect(address);
        // end::netty[]
    }

    void disk(Path file, InetSocketAddress address) throws IOException, InterruptedException {
        // tag::disk[]
        String nqn = "nqn.2026-01.com.example:disk";
        try (var device = FileDevice.open(file);
                var _ = DiskTarget.listen(adapter, address, Protocol.NVME, nqn, device)) {
            Thread.currentThread().join();
        }
        // end::disk[]
    }

    static long mxbean() throws JMException {
        // tag::mxbean[]
        var server = ManagementFactory.getPlatformMBeanServer();
        var adapters = new ObjectName("org.itapi:type=Adapter,*");
        long bytes = 0;
        for (var name : server.queryNames(adapters, null)) {
            var bean = JMX.newMXBeanProxy(server, name, AdapterMXBean.class);
            bytes += bean.getRegisteredBytes();
        }
        // end::mxbean[]
        return bytes;
    }
}

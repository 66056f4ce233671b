package org.itapi.runtime.connection;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import java.util.Set;
import org.itapi.Capability;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.ConnectionInfo;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.EndpointState;
import org.itapi.Failure;
import org.itapi.FlushMode;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.MemoryOptions;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.RemoteMemoryRegion;
import org.itapi.SendList;
import org.itapi.Statistics;
import org.itapi.runtime.events.QueueDispatcher;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.handle.Counters;
import org.itapi.runtime.handle.Shown;
import org.itapi.runtime.work.EndpointQueues;
import org.itapi.runtime.work.LinkPosts;
import org.itapi.runtime.work.Poster;
import org.itapi.runtime.work.Posts;

/** A connected endpoint as the application sees it. Its calls go to its lifecycle, or to the part that posts them. */
public final class ConnectedEndpoint extends AbstractHandle implements Endpoint {
    final EndpointLifecycle lifecycle;

    private final Poster poster;
    private final LinkPosts links;
    private final Posts posts;

    public ConnectedEndpoint(
            AdapterParts adapter,
            EndpointQueues.Wiring wiring,
            QueueDispatcher<ConnectionEvent> events,
            EndpointOptions options) {
        super(Kind.ENDPOINT);
        lifecycle = new EndpointLifecycle(this, adapter, wiring, events, options);
        poster = new Poster(lifecycle.queues);
        links = new LinkPosts(lifecycle.queues, poster, lifecycle.windows);
        posts = new Posts(lifecycle.queues, poster, links);
        adapter.endpointOpened(lifecycle.queues);
    }

    /** Ends the connection without the provider's help. */
    public void endByForce(Failure failure) {
        lifecycle.endByForce(failure);
    }

    /** Applies a changed peer table. */
    public void reviewPeer() {
        lifecycle.reviewPeer();
    }

    public void addGauges(Counters sum) {
        lifecycle.queues.addGauges(sum);
        if (isOpen()) {
            sum.add(state());
        }
    }

    @Override
    public Statistics statistics() {
        var snapshot = new Counters();
        snapshot.add(lifecycle.queues.counters);
        addGauges(snapshot);
        return snapshot;
    }

    @Override
    protected void release() {
        lifecycle.close();
    }

    @Override
    public ProtectionZone zone() {
        return lifecycle.queues.memory.zone;
    }

    @Override
    public EndpointState state() {
        return lifecycle.state();
    }

    @Override
    public EndpointOptions options() {
        return lifecycle.queues.options();
    }

    @Override
    public void modify(EndpointOptions options) {
        lifecycle.modify(options);
    }

    @Override
    public Set<Capability> capabilities() {
        return lifecycle.capabilities();
    }

    @Override
    public Optional<ConnectionInfo> connection() {
        return lifecycle.connection();
    }

    @Override
    public void connect(InetSocketAddress address, ConnectOptions options) {
        lifecycle.connect(address, options);
    }

    @Override
    public void confirm() {
        lifecycle.confirm();
    }

    @Override
    public void convert(SocketChannel socket, ConnectOptions options) {
        lifecycle.convert(socket, options);
    }

    @Override
    public void convertRaw(SocketChannel socket, byte[] lastStreamingMessage) {
        lifecycle.convertRaw(socket, lastStreamingMessage);
    }

    @Override
    public void acceptRaw(SocketChannel socket) {
        lifecycle.acceptRaw(socket);
    }

    @Override
    public void disconnect() {
        lifecycle.disconnect();
    }

    @Override
    public void reset() {
        lifecycle.reset();
    }

    @Override
    public void setHighWatermarks(int soft, int hard) {
        lifecycle.setHighWatermarks(soft, hard);
    }

    @Override
    public void postReceive(LocalBuffer sink, long cookie, PostFlags flags) {
        poster.receive(sink, cookie, flags);
    }

    @Override
    public void postSend(LocalBuffer source, long cookie, PostFlags flags) {
        posts.send(source, cookie, flags);
    }

    @Override
    public void postSendAndUnlink(LocalBuffer source, RemoteBuffer unlink, long cookie, PostFlags flags) {
        posts.sendAndUnlink(source, unlink.key(), cookie, flags);
    }

    @Override
    public void postWrite(LocalBuffer source, RemoteBuffer target, long cookie, PostFlags flags) {
        posts.write(source, target, false, 0, cookie, flags);
    }

    @Override
    public void postWriteWithImmediate(
            LocalBuffer source, RemoteBuffer target, int immediate, long cookie, PostFlags flags) {
        posts.write(source, target, true, immediate, cookie, flags);
    }

    @Override
    public void postRead(LocalBuffer sink, RemoteBuffer source, long cookie, PostFlags flags) {
        posts.read(sink, source, cookie, flags);
    }

    @Override
    public void postRead(RemoteMemoryRegion sink, long offset, RemoteBuffer source, long cookie, PostFlags flags) {
        posts.read(sink, offset, source, cookie, flags);
    }

    @Override
    public void postFetchAdd(LocalBuffer result, RemoteBuffer target, long addend, long cookie, PostFlags flags) {
        posts.atomic(Operation.FETCH_ADD, result, target, addend, 0, cookie, flags);
    }

    @Override
    public void postCompareSwap(
            LocalBuffer result, RemoteBuffer target, long expected, long desired, long cookie, PostFlags flags) {
        posts.atomic(Operation.COMPARE_SWAP, result, target, desired, expected, cookie, flags);
    }

    @Override
    public RemoteBuffer postLink(
            RemoteMemoryRegion window, LocalBuffer memory, MemoryOptions options, long cookie, PostFlags flags) {
        return links.link(window, memory, options, cookie, flags);
    }

    @Override
    public RemoteBuffer postLink(
            LocalMemoryRegion region, MemorySegment memory, MemoryOptions options, long cookie, PostFlags flags) {
        return links.link(region, memory, options, cookie, flags);
    }

    @Override
    public void postUnlink(RemoteMemoryRegion window, long cookie, PostFlags flags) {
        links.unlink(window, cookie, flags);
    }

    @Override
    public void postUnlink(LocalMemoryRegion region, long cookie, PostFlags flags) {
        links.unlink(region, cookie, flags);
    }

    @Override
    public void postFlush(RemoteBuffer range, FlushMode mode, long cookie, PostFlags flags) {
        posts.flush(range, mode, cookie, flags);
    }

    @Override
    public void postAtomicWrite(RemoteBuffer target, long value, long cookie, PostFlags flags) {
        posts.atomicWrite(target, value, cookie, flags);
    }

    @Override
    public void postVerifyCompute(LocalBuffer hash, RemoteBuffer range, long cookie, PostFlags flags) {
        posts.verify(Operation.VERIFY_COMPUTE, hash, range, cookie, flags);
    }

    @Override
    public void postVerifyCheck(LocalBuffer hash, RemoteBuffer range, long cookie, PostFlags flags) {
        posts.verify(Operation.VERIFY_CHECK, hash, range, cookie, flags);
    }

    @Override
    public boolean tryPostReceive(LocalMemoryRegion region, long offset, long length, long cookie, PostFlags flags) {
        return poster.tryReceive(region, offset, length, cookie, flags);
    }

    @Override
    public boolean tryPostSend(LocalMemoryRegion region, long offset, long length, long cookie, PostFlags flags) {
        return posts.trySend(region, offset, length, cookie, flags);
    }

    @Override
    public boolean tryPostWrite(
            LocalMemoryRegion region,
            long offset,
            long length,
            RemoteBuffer target,
            long targetOffset,
            long cookie,
            PostFlags flags) {
        return posts.tryWrite(region, offset, length, target, targetOffset, false, 0, cookie, flags);
    }

    @Override
    public boolean tryPostWriteWithImmediate(
            LocalMemoryRegion region,
            long offset,
            long length,
            RemoteBuffer target,
            long targetOffset,
            int immediate,
            long cookie,
            PostFlags flags) {
        return posts.tryWrite(region, offset, length, target, targetOffset, true, immediate, cookie, flags);
    }

    @Override
    public boolean tryPostRead(
            LocalMemoryRegion region,
            long offset,
            long length,
            RemoteBuffer source,
            long sourceOffset,
            long cookie,
            PostFlags flags) {
        return posts.tryRead(region, offset, length, source, sourceOffset, cookie, flags);
    }

    @Override
    public boolean tryPostFetchAdd(
            LocalMemoryRegion region,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long addend,
            long cookie,
            PostFlags flags) {
        return posts.tryAtomic(Operation.FETCH_ADD, region, offset, target, targetOffset, addend, 0, cookie, flags);
    }

    @Override
    public boolean tryPostCompareSwap(
            LocalMemoryRegion region,
            long offset,
            RemoteBuffer target,
            long targetOffset,
            long expected,
            long desired,
            long cookie,
            PostFlags flags) {
        return posts.tryAtomic(
                Operation.COMPARE_SWAP, region, offset, target, targetOffset, desired, expected, cookie, flags);
    }

    @Override
    public boolean tryPostReceive(LocalBuffer sink, long cookie, PostFlags flags) {
        return poster.tryReceive(sink, cookie, flags);
    }

    @Override
    public boolean tryPostReceives(
            LocalMemoryRegion region, long offset, long length, long stride, int count, long firstCookie) {
        return poster.tryReceives(region, offset, length, stride, count, firstCookie);
    }

    @Override
    public boolean tryPostSendAndUnlink(
            LocalMemoryRegion region, long offset, long length, int key, long cookie, PostFlags flags) {
        return posts.trySendAndUnlink(region, offset, length, key, cookie, flags);
    }

    @Override
    public SendList createSendList() {
        return posts.createList();
    }

    @Override
    protected String details() {
        Connection connection = lifecycle.current();
        InetSocketAddress local = connection == null ? null : connection.localAddress();
        InetSocketAddress peer = connection == null ? null : connection.remoteAddress();
        return state() + (local == null ? "" : " " + Shown.address(local))
                + (peer == null ? "" : " with " + Shown.address(peer)) + ", " + lifecycle.queues.depths();
    }
}

package org.itapi.runtime.events;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.itapi.Failure;
import org.itapi.Handle;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;
import org.itapi.runtime.handle.AbstractHandle;
import org.itapi.runtime.ring.WorkRecord;
import org.itapi.spi.CompletionQueue;
import org.itapi.spi.Device;
import org.itapi.testing.Node;

/** A dispatcher on a given provider's queue, and an endpoint's part in filling it. */
final class Feeder implements CompletionSource.Owner {
    private static final AbstractHandle ADAPTER = new AbstractHandle(AbstractHandle.Kind.ADAPTER) {
        @Override
        protected void release() {}
    };

    final WorkDispatcher dispatcher;
    final CompletionSource source = new CompletionSource(this);

    Feeder(CompletionQueue queue, int size) {
        // Not a mock, since the races make millions.
        var device = (Device) Proxy.newProxyInstance(
                Device.class.getClassLoader(), new Class<?>[] {Device.class}, (_, _, _) -> queue);
        dispatcher = new WorkDispatcher(ADAPTER, device, size);
        dispatcher.setSpinLimit(Duration.ZERO);
    }

    static WorkRecord record(long cookie, int marks) {
        var record = new WorkRecord();
        record.start(0, Operation.RECEIVE, cookie, PostFlags.NONE, marks, 0, 0);
        return record;
    }

    void complete(long... cookies) {
        for (long cookie : cookies) {
            completeMarked(cookie, 0);
        }
    }

    void completeMarked(long cookie, int marks) {
        add(record(cookie, marks));
    }

    void fail(long cookie) {
        WorkRecord record = record(cookie, WorkRecord.QUIET);
        record.fail(Status.FLUSHED, 0);
        add(record);
    }

    /** Acts as a producer that looked for waiters just before one came. */
    void completeUnannounced(long cookie) {
        dispatcher.add(source, record(cookie, 0), false);
    }

    List<Long> poll(int limit) {
        var cookies = new ArrayList<Long>();
        assertEquals(dispatcher.poll(view -> cookies.add(view.cookie()), limit), cookies.size());
        return cookies;
    }

    long take() {
        return dispatcher.take(Node.WAIT.multipliedBy(2)).cookie();
    }

    private void add(WorkRecord record) {
        boolean asConsumer = dispatcher.isConsumer();
        dispatcher.add(source, record, asConsumer);
        dispatcher.added(asConsumer);
    }

    @Override
    public Handle handle() {
        return ADAPTER;
    }

    @Override
    public Failure cause() {
        return null;
    }

    @Override
    public void sharedReceiveConsumed() {}
}

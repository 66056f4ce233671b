package org.itapi.runtime.flight;

import java.util.function.Supplier;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.itapi.LocalMemoryRegion;

/** The events. Use them only while {@link Flight#isOn()}. */
public final class FlightEvents {
    /** Whom an event is about. */
    public record Ends(String adapter, String local, String peer) {}

    private FlightEvents() {}

    public static void connected(Ends ends, long setUpNs, String negotiated) {
        var event = new Connect();
        event.setUp = setUpNs;
        event.negotiated = negotiated;
        event.commit(ends);
    }

    public static void ended(Ends ends, long lifetimeNs, String status) {
        var event = new End();
        event.lifetime = lifetimeNs;
        event.status = status;
        event.commit(ends);
    }

    public static void failed(Ends ends, String status, String message) {
        var event = new Failure();
        event.status = status;
        event.message = message;
        event.commit(ends);
    }

    /** The ends are worked out only if a recording wants the event. */
    public static void receiverWaited(Supplier<Ends> ends, long nanos) {
        var event = new ReceiverWait();
        if (event.isEnabled()) {
            event.waited = nanos;
            event.commit(ends.get());
        }
    }

    /** Times the making of a region. */
    public static <T extends LocalMemoryRegion> T register(String adapter, Supplier<T> maker) {
        var event = new Registration();
        event.begin();
        T region = maker.get();
        if (event.shouldCommit()) {
            event.adapter = adapter;
            event.bytes = region.length();
            event.access = region.options().access().toString();
            event.commit();
        }
        return region;
    }

    @Category("itapi")
    @StackTrace(false)
    abstract static class OfConnection extends Event {
        @Label("Adapter")
        String adapter = "";

        @Label("Local Address")
        String local = "";

        @Label("Peer")
        String peer = "";

        final void commit(Ends ends) {
            adapter = ends.adapter;
            local = ends.local;
            peer = ends.peer;
            commit();
        }
    }

    @Name("org.itapi.Connect")
    @Label("RDMA Connect")
    @Description("A connection was established, from either side")
    static final class Connect extends OfConnection {
        @Label("Set-up Time")
        @Timespan
        long setUp;

        @Label("Negotiated")
        String negotiated = "";
    }

    @Name("org.itapi.End")
    @Label("RDMA Connection End")
    @Description("An established connection ended; in order, if the status is SUCCESS")
    static final class End extends OfConnection {
        @Label("Lifetime")
        @Timespan
        long lifetime;

        @Label("Status")
        String status = "";
    }

    @Name("org.itapi.Failure")
    @Label("RDMA Failure")
    @Description("A connection, an attempt or a device failed")
    static final class Failure extends OfConnection {
        @Label("Status")
        String status = "";

        @Label("Message")
        String message = "";
    }

    @Name("org.itapi.ReceiverWait")
    @Label("RDMA Receiver Wait")
    @Description("A message waited a millisecond or more for a receive to be posted")
    static final class ReceiverWait extends OfConnection {
        @Label("Waited")
        @Timespan
        long waited;
    }

    @Name("org.itapi.Registration")
    @Label("RDMA Registration")
    @Description("A region was allocated, mapped or registered")
    @Category("itapi")
    static final class Registration extends Event {
        @Label("Adapter")
        String adapter = "";

        @Label("Size")
        @DataAmount
        long bytes;

        @Label("Remote Access")
        String access = "";
    }
}

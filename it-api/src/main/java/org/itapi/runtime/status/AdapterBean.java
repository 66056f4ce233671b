package org.itapi.runtime.status;

import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.Objects;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.itapi.Counter;
import org.itapi.EndpointState;
import org.itapi.InterfaceAdapter;
import org.itapi.Operation;
import org.itapi.Status;
import org.itapi.management.AdapterMXBean;
import org.itapi.management.AdapterStatus;
import org.itapi.runtime.connection.ConnectionLog;
import org.itapi.runtime.handle.Counters;
import org.itapi.runtime.handle.Log;
import org.jspecify.annotations.Nullable;

/** An adapter's MXBean. Only this class names the types of {@code java.management}. */
public final class AdapterBean implements AdapterMXBean {
    private final InterfaceAdapter adapter;
    private final ConnectionLog log;

    private AdapterBean(InterfaceAdapter adapter, ConnectionLog log) {
        this.adapter = adapter;
        this.log = log;
    }

    /** Registers a bean, and returns what removes it. An adapter works without one, so a failure is only logged. */
    public static Runnable publish(InterfaceAdapter adapter, ConnectionLog log) {
        try {
            MBeanServer server = ManagementFactory.getPlatformMBeanServer();
            // The lowest free number keeps a name the same from run to run, even among several copies of the SDK.
            for (int id = 1; ; id++) {
                var name =
                        new ObjectName("org.itapi:type=Adapter,name=" + ObjectName.quote(adapter.name()) + ",id=" + id);
                if (!server.isRegistered(name) && register(server, name, new AdapterBean(adapter, log))) {
                    return () -> withdraw(server, name);
                }
            }
        } catch (JMException | RuntimeException e) {
            Log.LOG.log(
                    System.Logger.Level.WARNING,
                    "Adapter " + adapter.name() + " has no MXBean, so itapi status will not show it",
                    e);
            return () -> {};
        }
    }

    private static boolean register(MBeanServer server, ObjectName name, AdapterBean bean) throws JMException {
        try {
            server.registerMBean(bean, name);
            return true;
        } catch (InstanceAlreadyExistsException justTaken) {
            return false;
        }
    }

    private static void withdraw(MBeanServer server, ObjectName name) {
        try {
            server.unregisterMBean(name);
        } catch (JMException e) {
            Log.LOG.log(System.Logger.Level.DEBUG, "Somebody else has removed " + name, e);
        }
    }

    @Override
    public String getName() {
        return adapter.name();
    }

    @Override
    public Map<String, Long> getOperations() {
        return Counters.nonZero(Operation.values(), adapter.statistics()::operations);
    }

    @Override
    public Map<String, Long> getBytes() {
        return Counters.nonZero(Operation.values(), adapter.statistics()::bytes);
    }

    @Override
    public Map<String, Long> getFailedOperations() {
        return Counters.nonZero(Status.values(), adapter.statistics()::failedOperations);
    }

    @Override
    public Map<String, Long> getFailedConnections() {
        return Counters.nonZero(Status.values(), adapter.statistics()::failedConnections);
    }

    @Override
    public Map<String, Long> getCounters() {
        return Counters.nonZero(Counter.values(), adapter.statistics()::count);
    }

    @Override
    public Map<String, Long> getEndpointStates() {
        return Counters.nonZero(EndpointState.values(), adapter.statistics()::endpoints);
    }

    @Override
    public long getOutstandingSends() {
        return adapter.statistics().outstandingSends();
    }

    @Override
    public long getOutstandingReceives() {
        return adapter.statistics().outstandingReceives();
    }

    @Override
    public long getPendingEvents() {
        return adapter.statistics().pendingEvents();
    }

    @Override
    public long getRegisteredBytes() {
        return adapter.statistics().registeredBytes();
    }

    @Override
    public AdapterStatus status(int limit, @Nullable String peer) {
        // A remote caller may lack the class of any other exception.
        if (limit < 0) {
            throw new IllegalArgumentException("The limit is " + limit + ". Give 0 or more.");
        }
        return Survey.of(
                adapter, log, limit, Objects.requireNonNullElse(peer, "").strip());
    }
}

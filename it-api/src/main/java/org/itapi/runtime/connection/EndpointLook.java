package org.itapi.runtime.connection;

import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.itapi.ConnectionInfo;
import org.itapi.EndpointState;
import org.itapi.Statistics;
import org.itapi.runtime.handle.Shown;
import org.itapi.runtime.ring.WaitReason;
import org.itapi.runtime.work.EndpointQueues;
import org.itapi.spi.EndpointLock;

/** An endpoint at one moment. Two of these show its rates, and whether what it waits for is a stall. */
public record EndpointLook(
        String state,
        String local,
        String peer,
        Map<String, String> negotiated,
        Statistics statistics,
        EndpointQueues queues,
        long oldestNs,
        Set<WaitReason> reasons) {
    /** Enough for a step to end. An endpoint whose lock is busy for longer gives no reasons, and holds nobody up. */
    private static final int LOCK_TRIES = 200;

    public static EndpointLook at(ConnectedEndpoint endpoint) {
        EndpointLifecycle life = endpoint.lifecycle;
        Connection connection = life.current();
        ConnectionInfo info = connection == null ? null : connection.info;
        return new EndpointLook(
                life.state().name(),
                connection == null ? "" : Shown.address(connection.localAddress()),
                connection == null ? "" : Shown.address(connection.remoteAddress()),
                info == null ? Map.of() : Negotiated.of(info),
                endpoint.statistics(),
                life.queues,
                life.adapter.ages().ofOldestSend(life.queues),
                reasons(life));
    }

    public static EndpointLook at(UnconnectedEndpoint endpoint) {
        return new EndpointLook(
                "DATAGRAM",
                endpoint.address().toString(),
                "",
                Map.of(),
                endpoint.statistics(),
                endpoint.queues,
                endpoint.adapter.ages().ofOldestSend(endpoint.queues),
                endpoint.queues.sends.isDispatcherFull() ? Set.of(WaitReason.DISPATCHER_FULL) : Set.of());
    }

    private static Set<WaitReason> reasons(EndpointLifecycle life) {
        var reasons = EnumSet.noneOf(WaitReason.class);
        EndpointLock lock = life.queues.lock;
        for (int tries = 0; !lock.tryLock(); tries++) {
            if (tries == LOCK_TRIES) {
                return reasons;
            }
            EndpointLock.pause(tries);
        }
        try {
            Connection connection = life.current();
            if (connection != null && life.life.isOpen() && life.state() != EndpointState.NON_OPERATIONAL) {
                connection.explainWaits(reasons);
            }
        } finally {
            lock.unlock();
        }
        return reasons;
    }
}

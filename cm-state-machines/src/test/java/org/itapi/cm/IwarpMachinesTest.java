package org.itapi.cm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.itapi.cm.IwarpMachines.Action;
import org.itapi.cm.IwarpMachines.Event;
import org.itapi.cm.IwarpMachines.State;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Joins two machines by a model of TCP, and follows every ordering of calls, arrivals, faults and deadlines. */
class IwarpMachinesTest {
    private enum Frame {
        LAST_MESSAGE,
        REQUEST,
        REPLY,
        REJECT,
        FPDU,
        TERMINATE,
        FIN,
        RESET
    }

    private static final Set<State> SENDING = EnumSet.of(State.ACTIVE_PENDING2, State.CONNECTED, State.HALF_CLOSED);
    private static final Set<State> AT_REST =
            EnumSet.of(State.CONNECTED, State.HALF_CLOSED, State.FIN_SENT, State.OUTPUT_HELD, State.CLOSED);

    /** One end, with the frames it has sent that are still on their way. */
    private record Side(
            State state, int established, int ended, List<Frame> inFlight, Set<Frame> sent, Set<Frame> seen) {
        static final Side NEW = new Side(State.QUIESCED, 0, 0, List.of(), Set.of(), Set.of());

        Side send(Frame frame) {
            if (sent.contains(frame)) {
                return this;
            }
            assertFalse(frame != Frame.RESET && sent.contains(Frame.FIN), frame + " after a FIN");
            var queue = new ArrayList<>(inFlight);
            queue.add(frame);
            return new Side(state, established, ended, queue, with(sent, frame), seen);
        }

        Side see(Frame frame) {
            return new Side(state, established, ended, inFlight, sent, with(seen, frame));
        }

        Side delivered() {
            return new Side(state, established, ended, inFlight.subList(1, inFlight.size()), sent, seen);
        }

        private static Set<Frame> with(Set<Frame> frames, Frame frame) {
            var all = EnumSet.of(frame);
            all.addAll(frames);
            return all;
        }
    }

    private record World(Side active, Side passive) {}

    private final Set<Transition<State, Event, Action>> used = new HashSet<>();

    @ParameterizedTest
    @CsvSource({
        "RDMAC active, RDMAC passive",
        "IETF active, IETF passive",
        "Connect, Accept",
        "Connect, IETF passive",
        "IETF active, Accept"
    })
    void everyRunEndsConnectedOrClosedWithOneOutcomePerSide(String activeName, String passiveName) {
        var active = named(activeName);
        var passive = named(passiveName);
        Set<World> visited = new HashSet<>(Set.of(new World(Side.NEW, Side.NEW)));
        var open = new ArrayDeque<>(visited);
        boolean connected = false;
        while (!open.isEmpty()) {
            World world = open.pop();
            List<World> next = new ArrayList<>();
            boolean busy = moves(active, world.active, world.passive, (me, peer) -> next.add(new World(me, peer)));
            busy |= moves(passive, world.passive, world.active, (me, peer) -> next.add(new World(peer, me)));
            for (Side side : List.of(world.active, world.passive)) {
                assertTrue(side.established <= 1, world::toString);
                boolean over = side.state == State.LINGERING || side.state == State.CLOSED;
                assertEquals(over ? 1 : 0, side.ended, world::toString);
                if (!busy) {
                    assertTrue(AT_REST.contains(side.state), world::toString);
                    assertTrue(over || side.established == 1, world::toString);
                }
            }
            if (!busy) {
                assertEquals(world.active.ended, world.passive.ended, () -> "one side was left behind: " + world);
                connected |= world.active.state == State.CONNECTED && world.passive.state == State.CONNECTED;
            }
            next.stream().filter(visited::add).forEach(open::push);
        }
        assertTrue(connected, "no run connects");
        for (var table : List.of(active, passive)) {
            for (var row : table.rows()) {
                // The model has no TCP stream to see these on while its handshake is under way.
                if (row.from() != row.to()
                        && row.from() != State.TCP_CONNECTING
                        && row.on() != Event.REVISION_REFUSED) {
                    assertTrue(used.contains(row), () -> table.name() + " never takes " + row);
                }
            }
        }
    }

    @Test
    void aHangUpOnRevisionTwoOpensAnotherStreamAndReportsNothing() {
        var row = IwarpMachines.CONNECT.step(State.ACTIVE_PENDING1, Event.REVISION_REFUSED);
        assertEquals(State.TCP_CONNECTING, row.to());
        assertEquals(Action.OPEN_STREAM, row.action());
    }

    @Test
    void aLateAcceptIsRefused() {
        assertEquals(
                Action.REFUSE,
                IwarpMachines.ACCEPT.step(State.CLOSED, Event.CONVERT).action());
        assertEquals(
                Action.REFUSE,
                IwarpMachines.IETF_PASSIVE.step(State.LINGERING, Event.CONVERT).action());
    }

    /** Offers each move of one side, and returns whether any of them is bound to happen. */
    private boolean moves(StateTable<State, Event, Action> table, Side me, Side peer, BiConsumer<Side, Side> next) {
        for (Event event :
                List.of(Event.REJECT, Event.DRAINED, Event.CLOSE, Event.FAULT, Event.TIMEOUT, Event.STREAM_LOST)) {
            next.accept(apply(table, me, event), peer);
        }
        if (me.state == State.QUIESCED) {
            next.accept(apply(table, me.send(Frame.FIN), Event.CLOSE), peer); // The application closes its socket.
            // A raw passive side converts once it has read the last streaming message.
            if (table == IwarpMachines.RDMAC_PASSIVE) {
                if (peer.inFlight.isEmpty()) {
                    return false;
                }
                Event event = peer.inFlight.getFirst() == Frame.LAST_MESSAGE ? Event.CONVERT : Event.CLOSE;
                next.accept(apply(table, me, event), peer.delivered());
            } else {
                next.accept(apply(table, apply(table, me, Event.LISTEN), Event.CONVERT), peer);
            }
            return true;
        }
        if (me.state == State.TCP_CONNECTING) {
            next.accept(apply(table, me, Event.STREAM_OPENED), peer);
            return true;
        }
        boolean busy = !AT_REST.contains(me.state); // Each other state has a deadline.
        if (me.state == State.MPA_ACCEPT) {
            next.accept(apply(table, me, Event.CONVERT), peer);
        }
        if (SENDING.contains(me.state)) {
            assertTrue(
                    table == IwarpMachines.RDMAC_PASSIVE
                            || me.seen.contains(Frame.REPLY)
                            || me.seen.contains(Frame.FPDU)
                            || me.seen.contains(Frame.TERMINATE),
                    () -> "may send too early: " + me);
            next.accept(apply(table, me, Event.MESSAGE_OUT).send(Frame.FPDU), peer);
        }
        if (me.seen.contains(Frame.FIN)) {
            next.accept(apply(table, me, Event.FINISHED), peer);
            next.accept(apply(table, me, Event.PEER_CLOSED), peer);
        }
        if (!peer.inFlight.isEmpty()) {
            busy = true;
            Frame frame = peer.inFlight.getFirst();
            Side reader = frame == Frame.TERMINATE ? apply(table, me, Event.FPDU_IN) : me;
            for (Event event : readings(frame)) {
                next.accept(apply(table, reader.see(frame), event), peer.delivered());
            }
        }
        return busy;
    }

    private static List<Event> readings(Frame frame) {
        return switch (frame) {
            case LAST_MESSAGE -> List.of(Event.FAULT);
            case REQUEST -> List.of(Event.REQUEST_IN);
            case REPLY -> List.of(Event.REPLY_IN, Event.UNUSABLE_REPLY_IN);
            case REJECT -> List.of(Event.REJECT_IN);
            case FPDU -> List.of(Event.FPDU_IN);
            case TERMINATE -> List.of(Event.TERMINATE_IN);
            case FIN -> List.of(Event.PEER_CLOSED, Event.PEER_HALF_CLOSED);
            case RESET -> List.of(Event.STREAM_LOST);
        };
    }

    private Side apply(StateTable<State, Event, Action> table, Side side, Event event) {
        var row = table.step(side.state, event);
        used.add(row);
        Action action = row.action();
        boolean establishes = action == Action.ESTABLISH || action == Action.SEND_REPLY_AND_ESTABLISH;
        assertFalse(establishes && side.ended > 0, "established after the end");
        var after = new Side(
                row.to(),
                side.established + (establishes ? 1 : 0),
                side.ended + (action.ends() ? 1 : 0),
                side.inFlight,
                side.sent,
                side.seen);
        return switch (action) {
            case SEND_LAST_MESSAGE -> after.send(Frame.LAST_MESSAGE);
            case SEND_REQUEST -> after.send(Frame.REQUEST);
            case SEND_REPLY, SEND_REPLY_AND_ESTABLISH -> after.send(Frame.REPLY);
            case SEND_REJECT -> after.send(Frame.REJECT).send(Frame.FIN);
            case TERMINATE -> after.send(Frame.TERMINATE).send(Frame.FIN);
            case SEND_FIN, FINISH -> after.send(Frame.FIN);
            case ABORT -> after.send(Frame.RESET);
            case RELEASE -> event == Event.FINISHED ? after : after.send(Frame.RESET);
            default -> after;
        };
    }

    private static StateTable<State, Event, Action> named(String name) {
        return IwarpMachines.all().stream()
                .filter(table -> table.name().equals(name))
                .findFirst()
                .orElseThrow();
    }
}

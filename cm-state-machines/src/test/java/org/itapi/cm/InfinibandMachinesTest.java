package org.itapi.cm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayDeque;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.itapi.cm.InfinibandMachines.Action;
import org.itapi.cm.InfinibandMachines.Event;
import org.itapi.cm.InfinibandMachines.State;
import org.junit.jupiter.api.Test;

/**
 * Joins the two machines by a network that keeps every message that was ever sent. Any of them may arrive at any time, again
 * and again, or never: that is every order, loss and duplicate.
 */
class InfinibandMachinesTest {
    private static final List<Event> LOCAL =
            List.of(Event.START, Event.CONFIRM, Event.DRAINED, Event.CLOSE, Event.RESEND, Event.PEER_GONE);
    private static final Set<State> REPEATING =
            EnumSet.of(State.REQ_SENT, State.REP_SENT, State.DREQ_SENT, State.LINGERING);

    /** One end. Each message that it has sent is named by the event that it causes. */
    private record Side(State state, int requests, int established, int ended, Set<Event> sent) {
        static final Side NEW = new Side(State.IDLE, 0, 0, 0, Set.of());

        Side send(Event message) {
            var all = EnumSet.of(message);
            all.addAll(sent);
            return new Side(state, requests, established, ended, all);
        }
    }

    private record World(Side active, Side passive) {}

    private final Set<Transition<State, Event, Action>> usedByActive = new HashSet<>();
    private final Set<Transition<State, Event, Action>> usedByPassive = new HashSet<>();

    @Test
    void eachSideReportsOneRequestOneEstablishmentAndOneEndAtMost() {
        for (World world : explore()) {
            for (Side side : List.of(world.active, world.passive)) {
                assertTrue(side.requests <= 1 && side.established <= 1, world::toString);
                boolean over = side.state == State.LINGERING || side.state == State.CLOSED;
                assertEquals(over ? 1 : 0, side.ended, world::toString);
            }
            assertTrue(
                    world.passive.established <= world.active.established,
                    () -> "established without a confirmation: " + world);
            assertTrue(world.active.established == 0 || world.passive.sent.contains(Event.REP_IN), world::toString);
        }
    }

    @Test
    void everyRowThatDoesSomethingIsReached() {
        explore();
        assertEquals(List.of(), unused(InfinibandMachines.ACTIVE, usedByActive));
        assertEquals(List.of(), unused(InfinibandMachines.PASSIVE, usedByPassive));
    }

    /** All that was sent so far is lost. From then on the network works, and no deadline passes. */
    @Test
    void repeatsAloneFinishEveryExchange() {
        for (World start : explore()) {
            World world = start;
            for (int round = 0; round < 4; round++) {
                world = exchange(world, true, world.active.state == State.REP_RECEIVED ? Event.CONFIRM : Event.RESEND);
                world = exchange(world, false, world.passive.state == State.REQ_RECEIVED ? Event.START : Event.RESEND);
            }
            World end = world;
            assertFalse(
                    REPEATING.contains(end.active.state) || REPEATING.contains(end.passive.state),
                    () -> start + " is stuck in " + end);
            boolean nobodyLeft = start.active.ended + start.passive.ended == 0 && start.active.state != State.IDLE;
            if (nobodyLeft) {
                assertEquals(end.active.state, end.passive.state, () -> start + " ends in " + end);
                assertEquals(2, end.active.established + end.passive.established, () -> start + " ends in " + end);
            }
        }
    }

    @Test
    void aLateAcceptIsRefused() {
        assertEquals(
                Action.REFUSE,
                InfinibandMachines.PASSIVE.step(State.CLOSED, Event.START).action());
    }

    private Set<World> explore() {
        Set<World> visited = new HashSet<>(Set.of(new World(Side.NEW, Side.NEW)));
        var open = new ArrayDeque<>(visited);
        while (!open.isEmpty()) {
            World world = open.pop();
            for (boolean active : List.of(true, false)) {
                Side me = active ? world.active : world.passive;
                Stream.concat(LOCAL.stream(), (active ? world.passive : world.active).sent.stream())
                        .map(event -> with(world, active, apply(active, me, event)))
                        .filter(visited::add)
                        .forEach(open::push);
            }
        }
        assertTrue(visited.stream().anyMatch(world -> world.passive.state == State.ESTABLISHED), "no run connects");
        return visited;
    }

    /** Gives one side an event, and delivers what it sends, and each answer to that. */
    private World exchange(World world, boolean active, Event event) {
        Side me = active ? world.active : world.passive;
        Event message = messageOf(table(active).step(me.state, event).action());
        World after = with(world, active, apply(active, me, event));
        return message == null ? after : exchange(after, !active, message);
    }

    private Side apply(boolean active, Side side, Event event) {
        var row = table(active).step(side.state, event);
        (active ? usedByActive : usedByPassive).add(row);
        Action action = row.action();
        boolean establishes = Set.of(Action.ESTABLISH, Action.SEND_RTU_AND_ESTABLISH, Action.ESTABLISH_AND_END)
                .contains(action);
        assertFalse(establishes && side.ended > 0, "established after the end");
        var after = new Side(
                row.to(),
                side.requests + (action == Action.REPORT_REQUEST ? 1 : 0),
                side.established + (establishes ? 1 : 0),
                side.ended + (action.ends() ? 1 : 0),
                side.sent);
        after = row.to() == State.ESTABLISHED ? after.send(Event.PACKET_IN) : after;
        Event message = messageOf(action);
        return message == null ? after : after.send(message);
    }

    private static Event messageOf(Action action) {
        return switch (action) {
            case SEND_REQ -> Event.REQ_IN;
            case SEND_REP -> Event.REP_IN;
            case SEND_RTU, SEND_RTU_AND_ESTABLISH -> Event.RTU_IN;
            case SEND_REJ, SEND_REJ_AND_END -> Event.REJ_IN;
            case SEND_DREQ, SEND_DREQ_AND_END -> Event.DREQ_IN;
            case SEND_DREP, SEND_DREP_AND_END, ESTABLISH_AND_END -> Event.DREP_IN;
            default -> null;
        };
    }

    private static List<Transition<State, Event, Action>> unused(
            StateTable<State, Event, Action> table, Set<Transition<State, Event, Action>> used) {
        return table.rows().stream()
                .filter(row -> (row.from() != row.to() || row.action() != Action.NONE) && !used.contains(row))
                .toList();
    }

    private static StateTable<State, Event, Action> table(boolean active) {
        return active ? InfinibandMachines.ACTIVE : InfinibandMachines.PASSIVE;
    }

    private static World with(World world, boolean active, Side side) {
        return active ? new World(side, world.passive) : new World(world.active, side);
    }
}

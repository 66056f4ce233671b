package org.itapi.conformance.api;

import static org.itapi.Access.REMOTE_READ;
import static org.itapi.Access.REMOTE_WRITE;
import static org.itapi.PostFlags.NONE;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.Arena;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.itapi.Capability;
import org.itapi.Endpoint;
import org.itapi.ItException;
import org.itapi.LocalMemoryRegion;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import org.itapi.conformance.Target;
import org.itapi.conformance.harness.Fixture;
import org.itapi.conformance.harness.Pair;
import org.itapi.conformance.harness.Side;

/** Closes each kind of handle under threads that post and poll. It runs in a {@link Child}, since a fault is a crash. */
final class CloseRace {
    static final String CLEAN = "only documented exceptions";

    private final Target target;
    private final AtomicBoolean stop = new AtomicBoolean();

    CloseRace(Target target) {
        this.target = target;
    }

    String run() throws InterruptedException, ExecutionException {
        int rounds = Fixture.of(target).rounds(2);
        for (int round = 0; round < rounds; round++) {
            for (String victim :
                    List.of("endpoint", "region", "target", "dispatcher", "zone", "adapter", "peer", "arena")) {
                try (Fixture fixture = Fixture.of(target)) {
                    // Hardware cannot notice a closed arena, and would write to freed memory.
                    if (!victim.equals("arena") || fixture.has(Capability.DETECTS_CLOSED_MEMORY)) {
                        race(fixture, victim);
                    }
                }
            }
        }
        return CLEAN;
    }

    @SuppressWarnings("MustBeClosedChecker") // Closing the arena is part of the race.
    private void race(Fixture fixture, String victim) throws InterruptedException, ExecutionException {
        Pair pair = fixture.connect();
        Side side = pair.active();
        Endpoint endpoint = side.endpoint();
        Arena arena = Arena.ofShared();
        LocalMemoryRegion local =
                victim.equals("arena") ? side.zone().register(arena.allocate(65_536), REMOTE_WRITE) : side.sink(65_536);
        LocalMemoryRegion remote = pair.passive().memory(65_536, REMOTE_READ, REMOTE_WRITE);
        RemoteBuffer key = remote.remoteBuffer();
        var busy = new CountDownLatch(20);
        stop.set(false);
        List<Future<Boolean>> workers = List.of(
                repeat(() -> endpoint.tryPostWrite(local, 0, 65_536, key, 0, 1, NONE)),
                repeat(() -> endpoint.tryPostRead(local, 0, 65_536, key, 0, 2, NONE)),
                repeat(() -> side.completions().poll(view -> busy.countDown(), 8) > 0));
        boolean started = busy.await(fixture.arrival().toNanos(), TimeUnit.NANOSECONDS);
        switch (victim) {
            case "endpoint" -> endpoint.close();
            case "region" -> local.close();
            case "target" -> remote.close();
            case "dispatcher" -> side.completions().close();
            case "zone" -> side.zone().close();
            case "adapter" -> side.adapter().close();
            case "peer" -> pair.passive().adapter().close();
            default -> closeUnlessInUse(arena);
        }
        // The workers run on against what is now closed.
        Thread.sleep(5);
        stop.set(true);
        for (Future<Boolean> worker : workers) {
            worker.get();
        }
        assertTrue(started, "No work completed before the close of the " + victim);
    }

    private Future<Boolean> repeat(BooleanSupplier step) {
        return ApiRules.background(() -> {
            while (!stop.get()) {
                try {
                    if (!step.getAsBoolean()) {
                        LockSupport.parkNanos(50_000);
                    }
                } catch (ItException e) {
                    ApiRules.assertOneOf(e.status(), e.failure().message(), Status.CLOSED, Status.LOCAL_ACCESS);
                    LockSupport.parkNanos(50_000);
                }
            }
            return true;
        });
    }

    private static void closeUnlessInUse(Arena arena) {
        try {
            arena.close();
        } catch (IllegalStateException inUse) {
            assertTrue(arena.scope().isAlive(), "An arena whose close threw is closed");
        }
    }
}

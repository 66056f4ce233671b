package org.itapi.kit;

import org.itapi.spi.CompletionQueue;

/** A software completion queue: the queue pairs on it that had traffic lately. Idle ones cost a poll nothing. */
final class PollGroup implements CompletionQueue {
    final PolledSet active = new PolledSet();
    private final int capacity;

    PollGroup(int capacity) {
        this.capacity = capacity;
    }

    boolean hasRoom() {
        return active.members().length < capacity;
    }

    @Override
    public void poll(int limit) {
        for (Polled polled : active.members()) {
            polled.poll();
        }
    }

    @Override
    public void arm() {
        for (Polled polled : active.members()) {
            polled.arm();
        }
    }

    @Override
    public void close() {
        // Holds nothing: its members have left already.
    }
}

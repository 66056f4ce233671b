package org.itapi.tools.perf;

import org.itapi.PostFlags;
import org.itapi.SendList;

/** The client's loops for a bandwidth test with {@code --exclusive}: each batch is the same list, built once. */
final class ListLoops extends ClientLoops {
    private final SendList list;

    ListLoops(Link link, Plan plan) {
        super(link, plan);
        list = link.endpoint.createSendList();
        int key = link.peer.key();
        long address = link.peer.address();
        for (int i = 1; i <= batch; i++) {
            PostFlags flags = i < batch ? PostFlags.UNSIGNALLED : PostFlags.NONE;
            switch (plan.workload()) {
                case SEND_BW -> list.send(link.region, Buffers.SOURCE, link.size, 0, flags);
                case WRITE_BW -> list.write(link.region, Buffers.SOURCE, link.size, key, address + link.sink, 0, flags);
                default -> list.read(link.region, link.sink, link.size, key, address + Buffers.SOURCE, 0, flags);
            }
        }
    }

    @Override
    void postBatch() {
        while (link.pending >= batchesInFlight || lacksCredit()) {
            link.poll(Link.BURST);
            link.repost();
        }
        link.pending++;
        while (!list.tryPost()) {
            link.makeRoom();
        }
        posted += batch;
    }
}

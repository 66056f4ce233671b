package org.itapi.verbs;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import org.itapi.CompletionDispatcher;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.LocalMemoryRegion;

/**
 * A connected endpoint of the verbs provider, on a function table that does no work: a signalled send is complete as soon
 * as it is posted. What a post and a poll cost here is what the SDK adds to the driver's own cost. The table is a few
 * lines of C, so this needs a compiler and libibverbs-dev. Use one at a time, from one thread.
 */
final class IdleTable implements AutoCloseable {
    private static final String SOURCE = """
            #include <infiniband/verbs.h>
            static struct { uint64_t id; uint32_t qp; } ring[4096];
            static unsigned head, tail;

            int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
                for (; wr; wr = wr->next) {
                    if (wr->send_flags & IBV_SEND_SIGNALED) {
                        ring[tail % 4096].id = wr->wr_id;
                        ring[tail % 4096].qp = qp->qp_num;
                        __atomic_store_n(&tail, tail + 1, __ATOMIC_RELEASE);
                    }
                }
                return 0;
            }

            int poll_cq(struct ibv_cq *cq, int limit, struct ibv_wc *wc) {
                int count = 0;
                for (; count < limit && head != __atomic_load_n(&tail, __ATOMIC_ACQUIRE); count++, head++) {
                    wc[count] = (struct ibv_wc) {.wr_id = ring[head % 4096].id, .qp_num = ring[head % 4096].qp};
                }
                return count;
            }

            int nothing(void) { return 0; }
            """;

    private final Rig rig;
    private final Endpoint endpoint;

    /** Compiles the table, opens an adapter on it, and connects an endpoint. */
    IdleTable() throws IOException, InterruptedException {
        SymbolLookup library = compile();
        var verbs = new FakeVerbs();
        verbs.data.replacements.put(Ibv.Context.POST_SEND, library.findOrThrow("post_send"));
        verbs.data.replacements.put(Ibv.Context.POLL_CQ, library.findOrThrow("poll_cq"));
        verbs.data.replacements.put(Ibv.Context.POST_RECV, library.findOrThrow("nothing"));
        verbs.data.replacements.put(Ibv.Context.REQ_NOTIFY_CQ, library.findOrThrow("nothing"));
        rig = new Rig(verbs);
        endpoint = rig.connect(EndpointOptions.defaults());
    }

    @SuppressWarnings("restricted")
    private static SymbolLookup compile() throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory("idle-table");
        Path source = Files.writeString(folder.resolve("table.c"), SOURCE);
        Path library = folder.resolve("table.so");
        try {
            Cc.run(folder, "cc", "-O2", "-shared", "-fPIC", "-o", "table.so", "table.c");
            return SymbolLookup.libraryLookup(library, Arena.global());
        } finally {
            Files.deleteIfExists(library);
            Files.delete(source);
            Files.delete(folder);
        }
    }

    /** Returns the connected endpoint. */
    Endpoint endpoint() {
        return endpoint;
    }

    /** Returns the endpoint's dispatcher. Poll it: this table raises no notification. */
    CompletionDispatcher completions() {
        return rig.completions;
    }

    /** Returns a region of 4096 bytes. */
    LocalMemoryRegion region() {
        return rig.region;
    }

    @Override
    public void close() {
        rig.adapter.close();
    }
}

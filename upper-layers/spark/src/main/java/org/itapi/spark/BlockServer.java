package org.itapi.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.itapi.ConnectionRequest;
import org.itapi.ItException;
import org.itapi.RemoteBuffer;
import org.itapi.spark.MappedFiles.Mapping;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts reducers' connections, and tells them where this executor's blocks are. Thread-safe. */
final class BlockServer {
    record FileRange(Path file, long offset, long length) {}

    /** Finds a block on this executor's disks. */
    interface Index {
        FileRange find(BlockRange block) throws IOException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(BlockServer.class);

    private final Function<Channel.Owner, Channel> channels;
    private final Index index;
    private final MappedFiles files;
    private final Executor diskThreads;
    private final FirstTime refusals = new FirstTime(LOG);

    BlockServer(Function<Channel.Owner, Channel> channels, Index index, MappedFiles files, Executor diskThreads) {
        this.channels = channels;
        this.index = index;
        this.files = files;
        this.diskThreads = diskThreads;
    }

    void answer(ConnectionRequest request, ServerAddress self) {
        if (!self.isGreeting(request.privateData())) {
            request.reject();
            return;
        }
        try {
            new Session().channel.start(request::accept);
        } catch (ItException e) {
            refusals.warn("accept", () -> "A reducer's connection cannot be accepted: " + e.getMessage());
            request.reject();
        }
    }

    /** Returns where a block can be read, and adds its file to {@code pins}; or an empty place. */
    private RemoteBuffer locate(BlockRange block, List<Mapping> pins) {
        try {
            FileRange range = index.find(block);
            Mapping mapping = range.length == 0 ? null : files.pin(block.shuffle(), range.file);
            if (mapping != null) {
                pins.add(mapping);
                return mapping.load(range.offset, range.length);
            }
            if (range.length > 0) {
                refusals.warn(
                        "full",
                        () -> "%d files of %d bytes in all are mapped, and no more fit. Raise %s or %s."
                                .formatted(files.files(), files.bytes(), Settings.MAPPED_FILES, Settings.MAPPED_BYTES));
            }
        } catch (ItException e) {
            refusals.warn(e.status().name(), () -> "A file cannot be mapped: " + e.getMessage());
        } catch (IOException | UncheckedIOException e) {
            // Spark's transport will meet the same fault, and report it as Spark expects.
            LOG.debug("Cannot find {}", block, e);
        }
        return RemoteBuffer.EMPTY;
    }

    /** One reducing executor's connection, and the files that it may be reading. */
    private final class Session implements Channel.Owner {
        private final List<List<Mapping>> pinned = new ArrayList<>(Collections.nCopies(Messages.SLOTS, List.of()));
        private final boolean[] locating = new boolean[Messages.SLOTS];
        private boolean ended;
        final Channel channel = channels.apply(this);

        @Override
        public synchronized void received(byte[] message) throws ProtocolException {
            var request = Messages.Request.parse(message);
            if (locating[request.slot()]) {
                throw new ProtocolException("The peer used slot %d again before its reply.".formatted(request.slot()));
            }
            hold(request.slot(), List.of());
            if (!request.blocks().isEmpty()) {
                locating[request.slot()] = true;
                diskThreads.execute(() -> channel.guarded(() -> reply(request)));
            }
        }

        @Override
        public synchronized void ended(String cause) {
            LOG.debug("A reducer's connection ended: {}", cause);
            ended = true;
            for (int slot = 0; slot < Messages.SLOTS; slot++) {
                hold(slot, List.of());
            }
        }

        private void reply(Messages.Request request) {
            var pins = new ArrayList<Mapping>();
            var places = new ArrayList<RemoteBuffer>();
            try {
                request.blocks().forEach(block -> places.add(locate(block, pins)));
            } finally {
                located(request.slot(), pins);
            }
            channel.send(new Messages.Reply(request.slot(), places).toBytes());
        }

        private synchronized void located(int slot, List<Mapping> pins) {
            locating[slot] = false;
            hold(slot, pins);
            if (ended) {
                hold(slot, List.of());
            }
        }

        private void hold(int slot, List<Mapping> pins) {
            pinned.set(slot, pins).forEach(Mapping::unpin);
        }
    }
}

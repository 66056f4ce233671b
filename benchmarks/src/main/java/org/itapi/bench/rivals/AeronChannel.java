package org.itapi.bench.rivals;

import io.aeron.Aeron;
import io.aeron.CommonContext;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import java.time.Duration;
import org.agrona.CloseHelper;
import org.agrona.concurrent.SleepingIdleStrategy;
import org.jspecify.annotations.Nullable;

/** Aeron IPC by its fastest calls: an exclusive publication with {@code tryClaim}, and an image polled directly. */
final class AeronChannel implements Channel {
    private static final int FRAGMENTS_PER_POLL = 256;

    private final @Nullable MediaDriver driver;
    private final Aeron aeron;
    private final ExclusivePublication publication;
    private final Subscription subscription;
    private final BufferClaim claim = new BufferClaim();
    private final FragmentHandler handler = (buffer, offset, _, _) -> this.pinged |= buffer.getLong(offset) == PING;
    private @Nullable Image image;
    private boolean pinged;

    AeronChannel(@Nullable String client) {
        String directory = client == null ? CommonContext.generateRandomDirName() : client;
        driver = client == null ? launchDriver(directory) : null;
        aeron = Aeron.connect(new Aeron.Context().aeronDirectoryName(directory));
        publication = aeron.addExclusivePublication(CommonContext.IPC_CHANNEL, client == null ? 1 : 2);
        subscription = aeron.addSubscription(CommonContext.IPC_CHANNEL, client == null ? 2 : 1);
    }

    /** The driver only moves the publication's limit. It has no core of its own here, so it sleeps in between. */
    private static MediaDriver launchDriver(String directory) {
        return MediaDriver.launch(new MediaDriver.Context()
                .aeronDirectoryName(directory)
                .dirDeleteOnShutdown(true)
                .threadingMode(ThreadingMode.SHARED)
                .sharedIdleStrategy(
                        new SleepingIdleStrategy(Duration.ofMillis(1).toNanos()))
                .termBufferSparseFile(false)
                .ipcTermBufferLength(16 << 20));
    }

    @Override
    public String address() {
        return aeron.context().aeronDirectoryName();
    }

    @Override
    public void connect(String server) {}

    @Override
    public void send(long message) {
        for (long result; (result = publication.tryClaim(Long.BYTES, claim)) < 0; ) {
            if (result == Publication.CLOSED || result == Publication.MAX_POSITION_EXCEEDED) {
                throw new IllegalStateException(Publication.errorString(result));
            }
        }
        claim.buffer().putLong(claim.offset(), message);
        claim.commit();
    }

    @Override
    public boolean poll() {
        pinged = false;
        if (image != null) {
            image.poll(handler, FRAGMENTS_PER_POLL);
        } else if (subscription.imageCount() > 0) {
            image = subscription.imageAtIndex(0);
        }
        return pinged;
    }

    @Override
    public void close() {
        CloseHelper.closeAll(aeron, driver);
    }
}

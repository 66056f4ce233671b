package org.itapi.netty;

import io.netty.channel.IoHandlerFactory;
import io.netty.testsuite.transport.AbstractIoHandlerEventCountTest;
import org.junit.jupiter.api.Tag;

/** Netty's own tests of what an I/O handler reports to its loop. */
@Tag("slow")
class EventLoopSuiteTest extends AbstractIoHandlerEventCountTest {
    @Override
    protected IoHandlerFactory newIoHandlerFactory() {
        return RdmaIoHandler.newFactory();
    }
}

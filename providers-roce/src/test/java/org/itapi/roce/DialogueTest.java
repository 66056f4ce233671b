package org.itapi.roce;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.ArgumentMatchers.argThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.itapi.EndpointOptions;
import org.itapi.cm.InfinibandMachines.Event;
import org.itapi.roce.mad.Mad;
import org.itapi.roce.mad.Message;
import org.itapi.roce.net.LocalId;
import org.itapi.roce.net.Route;
import org.itapi.spi.QueuePairOwner;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DialogueTest {
    private final LocalId id = LocalId.reserve();

    @AfterEach
    void release() {
        id.release();
    }

    @ParameterizedTest
    @EnumSource(names = {"CLOSE", "PEER_GONE"})
    void anEndThatRanOutOfHeapIsFinishedByTheNextClose(Event end) throws IOException {
        Route route = mock();
        Paths paths = mock();
        when(paths.route()).thenReturn(route);
        Dialogue.Outcomes pair = mock();
        when(pair.farewell(any())).thenThrow(new OutOfMemoryError()).thenReturn(new byte[0]);
        QueuePairOwner owner = mock();
        when(owner.options())
                .thenReturn(EndpointOptions.defaults().withInboundReadDepth(1).withOutboundReadDepth(1));
        var proposal = new Proposal(1, id, owner);
        var peer = new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);
        var dialogue = new Dialogue(pair, paths, proposal, peer, null, () -> new Message.Ready(1, 2));
        List.of(Event.START, Event.REP_IN, Event.CONFIRM).forEach(event -> dialogue.fire(event, null));
        verify(pair).established();

        assertThrows(OutOfMemoryError.class, () -> dialogue.fire(end, null));
        dialogue.fire(Event.CLOSE, null);
        dialogue.fire(Event.CLOSE, null);

        verify(route).send(argThat((Mad mad) -> mad.message() instanceof Message.Disconnect), anyInt());
        verify(pair).ended(null);
    }
}

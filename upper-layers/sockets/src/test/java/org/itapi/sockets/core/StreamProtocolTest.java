package org.itapi.sockets.core;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.HashSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.itapi.Access;
import org.itapi.Capability;
import org.itapi.Completion;
import org.itapi.CompletionFields;
import org.itapi.ConnectOptions;
import org.itapi.ConnectionEvent;
import org.itapi.Endpoint;
import org.itapi.EndpointOptions;
import org.itapi.InterfaceAdapter;
import org.itapi.ItException;
import org.itapi.LocalBuffer;
import org.itapi.LocalMemoryRegion;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.ProtectionZone;
import org.itapi.RemoteBuffer;
import org.itapi.Status;
import java.util.HexFormat;
import org.itapi.testing.Child;
import org.itapi.testing.Choices;
import org.itapi.testing.Node;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.jupiter.params.provider.EnumSource;

class StreamProtocolTest {
    @Test
    void seededPeersMeetEveryCheckAndCauseNothingElse() {
        try (var fuzz = new StreamProtocolFuzz()) {
            Choices.seeded(1500).forEach(fuzz::stream);
            List<String> checks = List.of(
                    "it announced",
                    "it changed this side's credits from",
                    "it gave back a buffer while it had none",
                    "it offered a buffer of",
                    "it offered a buffer while its last two were unfilled",
                    "it sent a message of",
                    "it sent a message of the reserved type",
                    "it sent data after the end of its stream",
                    "it sent more messages than its",
                    "its greeting has",
                    "its greeting has version");
            assertEquals(checks, List.copyOf(fuzz.errors));
        }
    }

    @Test
    void theGreetingHasTheLayoutOfRdmaCore() {
        byte[] bytes = HexFormat.of()
                .parseHex("0102018000000000" + "00007f0000001000" + "00000a0100000002" + "00007f0000020000"
                        + "00000b0200010000");
        Handshake greeting = Handshake.parse(Arrays.copyOf(bytes, 56));
        assertEquals(
                new Handshake(
                        ByteOrder.LITTLE_ENDIAN,
                        false,
                        384,
                        RemoteBuffer.of(0xa01, 0x7f0000001000L, 32),
                        RemoteBuffer.of(0xb02, 0x7f0000020000L, 65536)),
                greeting);
        // This side does not offer riomap.
        bytes[1] = 0;
        assertArrayEquals(bytes, greeting.toBytes());
    }
}

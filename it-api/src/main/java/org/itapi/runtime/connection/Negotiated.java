package org.itapi.runtime.connection;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeSet;
import org.itapi.ConnectionInfo;

/** A connection's terms, by name. */
final class Negotiated {
    private Negotiated() {}

    static Map<String, String> of(ConnectionInfo info) {
        var terms = new LinkedHashMap<String, String>();
        terms.put("inbound_read_depth", Integer.toString(info.inboundReadDepth()));
        terms.put("outbound_read_depth", Integer.toString(info.outboundReadDepth()));
        info.peerUser().ifPresent(user -> terms.put("peer_user", Integer.toUnsignedString(user)));
        info.peerIdentity().ifPresent(identity -> terms.put("tls_peer", identity.toString()));
        info.iwarp().ifPresent(iwarp -> {
            terms.put("revision", iwarp.revision().name());
            terms.put("crc", Boolean.toString(iwarp.crc()));
            terms.put("sends_markers", Boolean.toString(iwarp.sendsMarkers()));
            terms.put("receives_markers", Boolean.toString(iwarp.receivesMarkers()));
            terms.put(
                    "ready_to_receive",
                    new TreeSet<>(iwarp.readyToReceive()).toString().replace(" ", ""));
        });
        info.path().ifPresent(path -> {
            if (path.mtu() > 0) {
                terms.put("mtu", Integer.toString(path.mtu()));
            }
            path.serviceLevel().ifPresent(level -> terms.put("service_level", Integer.toString(level)));
            path.trafficClass().ifPresent(value -> terms.put("traffic_class", Integer.toString(value)));
        });
        return terms;
    }
}

package org.itapi.storage.iser;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** iSCSI's text: {@code key=value} pairs in UTF-8, each ended by a zero byte. */
final class TextKeys {
    private TextKeys() {}

    /** Returns null if a pair has no key, or a key comes twice. */
    static @Nullable Map<String, String> parse(ByteBuffer text) {
        var keys = new LinkedHashMap<String, String>();
        for (String pair : StandardCharsets.UTF_8.decode(text).toString().split("\0", -1)) {
            int equals = pair.indexOf('=');
            if (!pair.isEmpty()
                    && (equals < 1 || keys.put(pair.substring(0, equals), pair.substring(equals + 1)) != null)) {
                return null;
            }
        }
        return keys;
    }

    static ByteBuffer format(Map<String, String> keys) {
        var text = new StringBuilder();
        keys.forEach((key, value) -> text.append(key).append('=').append(value).append('\0'));
        return StandardCharsets.UTF_8.encode(text.toString());
    }
}

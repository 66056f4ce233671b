package org.itapi.tools.status;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;
import org.itapi.tools.support.Text;
import org.jspecify.annotations.Nullable;

/**
 * Part of a status, as maps and lists. The target may run another release, so what it adds passes through to the JSON, and
 * what it lacks reads as empty.
 */
record Item(Map<?, ?> fields) {
    static Item of(Object openData) {
        return wrap(plain(openData));
    }

    /** Returns a field as text that is safe for a terminal. */
    String text(String name) {
        Object value = fields.get(name);
        return value == null ? "" : Text.printable(value.toString());
    }

    long number(String name) {
        return fields.get(name) instanceof Number number ? number.longValue() : 0;
    }

    Item item(String name) {
        return wrap(fields.get(name));
    }

    List<Item> items(String name) {
        return list(name).stream().map(Item::wrap).toList();
    }

    List<String> texts(String name) {
        return list(name).stream()
                .map(each -> Text.printable(String.valueOf(each)))
                .toList();
    }

    /** Returns {@code name=value} for each field. */
    List<String> pairs() {
        return fields.entrySet().stream()
                .map(each -> Text.printable(each.getKey() + "=" + each.getValue()))
                .toList();
    }

    private List<?> list(String name) {
        return fields.get(name) instanceof List<?> list ? list : List.of();
    }

    private static Item wrap(@Nullable Object value) {
        return new Item(value instanceof Map<?, ?> map ? map : Map.of());
    }

    private static Object plain(@Nullable Object data) {
        var fields = new TreeMap<String, Object>();
        switch (data) {
            case CompositeData record ->
                record.getCompositeType()
                        .keySet()
                        .forEach(name -> fields.put(snakeCase(name), plain(record.get(name))));
            case TabularData map ->
                map.values().stream()
                        .map(CompositeData.class::cast)
                        .forEach(row -> fields.put(String.valueOf(row.get("key")), plain(row.get("value"))));
            case Object[] list -> {
                return Arrays.stream(list).map(Item::plain).toList();
            }
            case null, default -> {
                return data == null ? "" : data;
            }
        }
        return fields;
    }

    private static String snakeCase(String name) {
        var text = new StringBuilder();
        name.chars()
                .forEach(c -> text.append(Character.isUpperCase(c) ? "_" : "").append((char) c));
        return text.toString().toLowerCase(Locale.ROOT);
    }
}

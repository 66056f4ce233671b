package org.itapi.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compares every size, offset and constant that the bindings use with what the C compiler makes of the headers. */
class LayoutTest {
    private static final String INCLUDES = """
            #define _GNU_SOURCE
            #include <errno.h>
            #include <fcntl.h>
            #include <poll.h>
            #include <stddef.h>
            #include <stdio.h>
            #include <sys/eventfd.h>
            #include <sys/resource.h>
            #include <infiniband/verbs.h>
            #include <rdma/rdma_cma.h>
            """;

    @Test
    void bindingsMatchTheInstalledHeaders(@TempDir Path folder) throws Exception {
        assumeTrue(Cc.isInstalled(), Cc.NEEDS);
        Map<String, Long> ours = expressions();
        assertTrue(ours.size() > 500, "only " + ours.size() + " expressions were collected");

        var source = new StringBuilder(INCLUDES).append("int main(void) {\n");
        ours.keySet().forEach(expression -> source.append("printf(\"%ld\\n\", (long) (" + expression + "));\n"));
        Files.writeString(folder.resolve("probe.c"), source.append("}\n"));
        Cc.run(folder, "cc", "probe.c", "-o", "probe");
        Iterator<String> theirs = Cc.run(folder, "./probe").lines().iterator();

        var differences = new ArrayList<String>();
        ours.forEach((expression, value) -> {
            long actual = Long.parseLong(theirs.next());
            if (actual != value) {
                differences.add(expression + " is " + actual + " in C and " + value + " here");
            }
        });
        assertEquals(List.of(), differences);
    }

    private static Map<String, Long> expressions() throws ReflectiveOperationException {
        var expressions = new LinkedHashMap<String, Long>();
        for (Class<?> header : List.of(Ibv.class, Rdma.class)) {
            for (Class<?> holder : header.getDeclaredClasses()) {
                var struct = (CStruct) holder.getField("TYPE").get(null);
                String type = "struct " + struct.name();
                if (struct.isComplete()) {
                    expressions.put("sizeof(" + type + ")", struct.size());
                }
                for (CStruct.Member member : struct.members()) {
                    expressions.put("offsetof(" + type + ", " + member.name() + ")", member.offset());
                    expressions.put("sizeof(((" + type + " *) 0)->" + member.name() + ")", member.size());
                }
            }
        }
        expressions.put("sizeof(struct ibv_port_attr) <= " + Ibv.PortAttr.ROOM, 1L);
        for (Field constant : C.class.getDeclaredFields()) {
            expressions.put(constant.getName(), constant.getLong(null));
        }
        return expressions;
    }
}

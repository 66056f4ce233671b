package org.itapi.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.Utf8Entry;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.reflect.Modifier;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks on compiled classes, for what no run on one kind of processor can show. */
public final class Bytecode {
    private static final Pattern OWN_CLASS = Pattern.compile("org/itapi/[\\w/]+");

    /** One top-level class names another. */
    public record Use(String from, String to) {
        public String fromPackage() {
            return packageOf(from);
        }

        public String toPackage() {
            return packageOf(to);
        }

        private static String packageOf(String name) {
            return name.substring(0, name.lastIndexOf('.'));
        }

        @Override
        public String toString() {
            return from + " -> " + to;
        }
    }

    private Bytecode() {}

    /** Returns each use of one of this project's classes from another package, in the module that holds a class. */
    public static List<Use> uses(Class<?> member) throws IOException, URISyntaxException {
        Path root = Path.of(
                member.getProtectionDomain().getCodeSource().getLocation().toURI());
        var uses = new ArrayList<Use>();
        try (Stream<Path> files = Files.walk(root.resolve("org"))) {
            for (Path file :
                    files.filter(each -> each.toString().endsWith(".class")).toList()) {
                ClassModel model = ClassFile.of().parse(file);
                String from = model.thisClass()
                        .asInternalName()
                        .replaceAll("\\$.*", "")
                        .replace('/', '.');
                // Texts rather than class entries, which leave out the types in signatures.
                for (PoolEntry entry : model.constantPool()) {
                    if (entry instanceof Utf8Entry text) {
                        OWN_CLASS
                                .matcher(text.stringValue())
                                .results()
                                .forEach(name ->
                                        uses.add(new Use(from, name.group().replace('/', '.'))));
                    }
                }
            }
        }
        return uses.stream()
                .filter(use -> !use.fromPackage().equals(use.toPackage()))
                .distinct()
                .toList();
    }

    /** Fails unless a module has just these packages under a prefix, and each uses only those that follow it. */
    public static void assertLayers(List<Use> uses, String prefix, String... topDown) {
        List<String> layers = Stream.of(topDown).map(name -> prefix + name).toList();
        assertEquals(
                new TreeSet<>(layers),
                uses.stream()
                        .flatMap(use -> Stream.of(use.fromPackage(), use.toPackage()))
                        .filter(name -> name.startsWith(prefix))
                        .collect(Collectors.toCollection(TreeSet::new)),
                "Each package needs a place in the order");
        assertEquals(
                List.of(),
                uses.stream()
                        .filter(use -> layers.contains(use.toPackage())
                                && layers.indexOf(use.fromPackage()) > layers.indexOf(use.toPackage()))
                        .toList(),
                "These uses point upwards");
    }

    /**
     * Fails unless a method has these steps in this order, among others. A step is the name of a method that it calls,
     * {@code HANDLE.mode} for an access through a static VarHandle, or {@code field=} for a store.
     */
    public static void assertSteps(Class<?> type, String method, String... expected) {
        List<String> steps = steps(type, method);
        int found = 0;
        for (String step : steps) {
            found += found < expected.length && step.equals(expected[found]) ? 1 : 0;
        }
        assertEquals(
                expected.length, found, () -> "%s needs %s, but has %s".formatted(method, List.of(expected), steps));
    }

    public static void assertVolatile(Class<?> type, String... fields) throws NoSuchFieldException {
        for (String field : fields) {
            assertTrue(Modifier.isVolatile(type.getDeclaredField(field).getModifiers()), field + " must be volatile");
        }
    }

    private static List<String> steps(Class<?> type, String method) {
        var steps = new ArrayList<String>();
        var handles = new ArrayDeque<String>();
        List<CodeElement> code = parse(type).methods().stream()
                .filter(each -> each.methodName().equalsString(method))
                .flatMap(each -> each.code().orElseThrow().elementStream())
                .toList();
        for (CodeElement element : code) {
            if (element instanceof FieldInstruction field) {
                if (field.opcode() == Opcode.PUTFIELD) {
                    steps.add(field.name().stringValue() + "=");
                } else if (field.type().equalsString("Ljava/lang/invoke/VarHandle;")) {
                    handles.push(field.name().stringValue());
                }
            } else if (element instanceof InvokeInstruction call) {
                boolean access = call.opcode() == Opcode.INVOKEVIRTUAL
                        && call.owner().name().equalsString("java/lang/invoke/VarHandle");
                steps.add((access ? handles.pop() + "." : "") + call.name().stringValue());
            }
        }
        return steps;
    }

    private static ClassModel parse(Class<?> type) {
        try (InputStream in = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            return ClassFile.of().parse(in.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

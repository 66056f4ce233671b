package org.itapi.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.itapi.Capability;
import org.itapi.Status;
import org.junit.jupiter.api.Test;
import org.junit.platform.commons.support.ReflectionSupport;

/**
 * Fails when the API gains a call, a status or a capability that no rule names. It reads the rules' class files, so it
 * shows that a rule makes the call, not that a given adapter reaches it.
 */
class CoverageTest {
    /** What no rule can name, and why. A class stands for all its methods. */
    private static final Map<String, String> EXEMPT = Map.ofEntries(
            Map.entry("Status.NO_RESOURCES", "Exhausting the host would harm the rules beside it."),
            Map.entry("Status.PERMISSION_DENIED", "It depends on who runs the kit; root is denied nothing."),
            Map.entry("Status.UNREACHABLE", "The kit sends to no address but the adapter's own."),
            Map.entry(
                    "Status.PEER_STALLED",
                    "It needs a peer that is stopped inside one copy, which the API cannot arrange."),
            Map.entry("Status.DEVICE_FAILED", "The API cannot make a device fail."),
            Map.entry("Status.PROVIDER_ERROR", "It stands for faults that have no portable cause."),
            Map.entry("PortEvent", "The API cannot take a port down."));

    private static final List<Class<?>> API = ReflectionSupport.findAllClassesInPackage(
            "org.itapi",
            type -> type.getPackageName().equals("org.itapi") && Modifier.isPublic(type.getModifiers()),
            name -> true);
    private static final List<Class<?>> KIT = ReflectionSupport.findAllClassesInPackage(
            "org.itapi.conformance",
            type -> type.getProtectionDomain().equals(Kit.class.getProtectionDomain()),
            name -> true);

    private record Reference(String owner, String name, String descriptor) {}

    @Test
    void everyCallStatusAndCapabilityHasARule() throws IOException {
        Set<Reference> used = references();
        var untouched = new TreeSet<String>();
        for (Class<?> type : API) {
            for (Method method : type.getDeclaredMethods()) {
                if (isCall(method) && !isUsed(method, used)) {
                    untouched.add(EXEMPT.containsKey(type.getSimpleName()) ? type.getSimpleName() : describe(method));
                }
            }
        }
        Stream.<Enum<?>>concat(Arrays.stream(Status.values()), Arrays.stream(Capability.values()))
                .filter(constant -> !isUsed(constant, used))
                .forEach(constant ->
                        untouched.add(constant.getDeclaringClass().getSimpleName() + "." + constant.name()));
        assertEquals(new TreeSet<>(EXEMPT.keySet()), untouched, "Write a rule, or state why there can be none");
    }

    @Test
    void noTwoRulesShareAnId() {
        List<String> ids = rules().map(Rule::id).toList();
        assertEquals(
                List.of(),
                ids.stream()
                        .filter(id -> ids.indexOf(id) != ids.lastIndexOf(id))
                        .toList());
    }

    private static Stream<Rule> rules() {
        return KIT.stream()
                .flatMap(type -> Arrays.stream(type.getDeclaredMethods()))
                .map(method -> method.getAnnotation(Rule.class))
                .filter(Objects::nonNull);
    }

    private static boolean isCall(Method method) {
        return Modifier.isPublic(method.getModifiers())
                && !method.isSynthetic()
                && !Set.of("values", "valueOf", "equals", "hashCode", "toString")
                        .contains(method.getName());
    }

    /** A call may be compiled against a subtype of the class that declares it. */
    private static boolean isUsed(Method method, Set<Reference> used) {
        String descriptor = MethodType.methodType(method.getReturnType(), method.getParameterTypes())
                .toMethodDescriptorString();
        return API.stream()
                .filter(method.getDeclaringClass()::isAssignableFrom)
                .anyMatch(type -> used.contains(new Reference(type.descriptorString(), method.getName(), descriptor)));
    }

    private static boolean isUsed(Enum<?> constant, Set<Reference> used) {
        String type = constant.getDeclaringClass().descriptorString();
        return used.contains(new Reference(type, constant.name(), type))
                || rules().anyMatch(rule -> List.<Enum<?>>of(rule.needs()).contains(constant));
    }

    private static Set<Reference> references() throws IOException {
        var used = new HashSet<Reference>();
        for (Class<?> type : KIT) {
            try (var in = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
                for (PoolEntry entry : ClassFile.of().parse(in.readAllBytes()).constantPool()) {
                    if (entry instanceof MemberRefEntry member) {
                        used.add(new Reference(
                                member.owner().asSymbol().descriptorString(),
                                member.name().stringValue(),
                                member.type().stringValue()));
                    }
                }
            }
        }
        return used;
    }

    private static String describe(Method method) {
        return Arrays.stream(method.getParameterTypes())
                .map(Class::getSimpleName)
                .collect(Collectors.joining(
                        ", ", method.getDeclaringClass().getSimpleName() + "." + method.getName() + "(", ")"));
    }
}

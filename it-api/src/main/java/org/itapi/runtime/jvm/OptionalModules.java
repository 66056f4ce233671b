package org.itapi.runtime.jvm;

/** The JDK's modules that a small image may lack. Ask before touching a class that names one of theirs. */
public final class OptionalModules {
    public static final boolean MANAGEMENT = isUsable("java.management");
    public static final boolean FLIGHT_RECORDER = isUsable("jdk.jfr");

    private OptionalModules() {}

    private static boolean isUsable(String name) {
        return ModuleLayer.boot()
                .findModule(name)
                .filter(OptionalModules.class.getModule()::canRead)
                .isPresent();
    }
}

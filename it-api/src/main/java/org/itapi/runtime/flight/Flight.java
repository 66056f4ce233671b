package org.itapi.runtime.flight;

import jdk.jfr.FlightRecorder;
import org.itapi.runtime.jvm.OptionalModules;

/** Guards {@link FlightEvents}: loading an event's class would start the recorder's machinery, or fail without it. */
public final class Flight {
    private Flight() {}

    /** Tells whether this JVM has ever been asked to record. */
    public static boolean isOn() {
        return OptionalModules.FLIGHT_RECORDER && FlightRecorder.isInitialized();
    }
}

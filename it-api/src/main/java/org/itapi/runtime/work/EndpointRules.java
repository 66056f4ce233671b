package org.itapi.runtime.work;

import org.itapi.Capability;
import org.itapi.Failure;
import org.itapi.Operation;

/** What an endpoint decides for its {@link EndpointQueues}, and what it hears of them. Called under its lock. */
public interface EndpointRules {
    /** Throws unless the endpoint takes this operation now. The answer holds until {@link EndpointQueues#stateChanged}. */
    void admit(Operation operation);

    /** Throws unless the endpoint has a capability. It needs no lock. */
    default void require(Capability capability) {}

    /** Hears that a request was failed without the provider. */
    default void requestRefused(Failure failure) {}

    /** Hears that sends have completed while more were held, or while a disconnect waits. */
    default void sendsAdvanced() {}

    /** Hears that the endpoint holds more shared receives than its soft watermark allows. */
    default void softWatermarkPassed() {}

    /** Hears that the endpoint holds more shared receives than its hard watermark allows. */
    default void hardWatermarkPassed(Failure failure) {}
}

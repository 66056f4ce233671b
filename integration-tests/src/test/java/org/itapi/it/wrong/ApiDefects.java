package org.itapi.it.wrong;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.itapi.Completion;
import org.itapi.CompletionDispatcher;
import org.itapi.Endpoint;
import org.itapi.Operation;
import org.itapi.PostFlags;
import org.itapi.Status;

/** Faults that the runtime would mend if a provider made them, so they are put above it. */
final class ApiDefects {
    private ApiDefects() {}

    static List<Defect> all() {
        var lost = new AtomicBoolean();
        var overtaken = new AtomicReference<Object>();
        var repeated = new AtomicReference<Object>();
        return List.of(
                Defect.of(
                        "loses a flushed completion",
                        "COMPLETE-8",
                        "<RECEIVE 0 FLUSHED> but was: <RECEIVE 1",
                        take(call -> {
                            var next = (Completion) call.proceed();
                            return next.status() == Status.FLUSHED && !lost.getAndSet(true) ? call.proceed() : next;
                        })),
                Defect.of(
                        "completes a Write before an earlier Read",
                        "COMPLETE-1",
                        "<READ 0 SUCCESS> but was: <WRITE 1",
                        take(call -> {
                            Object waiting = overtaken.getAndSet(null);
                            var next = (Completion) (waiting == null ? call.proceed() : waiting);
                            if (waiting == null && next.operation() == Operation.READ) {
                                overtaken.set(next);
                                return call.proceed();
                            }
                            return next;
                        })),
                Defect.of("completes a Send twice", "COMPLETE-1", "<WRITE 3 SUCCESS> but was: <SEND 2", take(call -> {
                    Object again = repeated.getAndSet(null);
                    var next = (Completion) (again == null ? call.proceed() : again);
                    if (again == null && next.operation() == Operation.SEND) {
                        repeated.set(next);
                    }
                    return next;
                })),
                Defect.of(
                        "signals an unsignalled Read",
                        "COMPLETE-3",
                        "<WRITE 4 SUCCESS> but was: <READ 2",
                        withoutFlag("postRead", PostFlags.UNSIGNALLED)),
                Defect.of(
                                "ignores the unlink fence",
                                "FENCE-4",
                                "The Send behind the unlink|READ 2 SUCCESS",
                                withoutFlag("postUnlink", PostFlags.UNLINK_FENCE))
                        .inARace());
    }

    private static Hook take(Hook.Body body) {
        return new Hook(CompletionDispatcher.class, "take", body);
    }

    private static Hook withoutFlag(String post, PostFlags flag) {
        return new Hook(Endpoint.class, post, call -> {
            Object[] arguments = call.arguments();
            Arrays.setAll(arguments, i -> arguments[i] instanceof PostFlags flags ? flags.without(flag) : arguments[i]);
            return call.proceed();
        });
    }
}

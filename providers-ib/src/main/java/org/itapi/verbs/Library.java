package org.itapi.verbs;

/**
 * The one door to the host, so that a test can stand in for it. The data path does not pass here: it calls the
 * function pointers in the {@code ibv_context} that {@link Call#IBV_OPEN_DEVICE} returns.
 */
interface Library {
    /** What a function returned, and errno just after it. */
    record Result(long value, int errno) {}

    /** Tells whether the installed libraries export a function. */
    boolean has(Call call);

    /** Calls a function with up to six integers or pointers. */
    Result invoke(Call call, long... arguments);

    /** Returns a field of {@code /proc/self/status}, or an empty string. */
    String processStatus(String field);
}

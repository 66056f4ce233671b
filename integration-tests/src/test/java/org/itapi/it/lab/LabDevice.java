package org.itapi.it.lab;

/** The guest's two devices. */
enum LabDevice {
    RXE("rxe0", "LAB_ROCE", "dummy0"),
    SIW("siw0", "LAB_GUEST", "eth0");

    final String device;
    /** The environment variable that holds its address. */
    final String addressVariable;

    final String networkInterface;

    LabDevice(String device, String addressVariable, String networkInterface) {
        this.device = device;
        this.addressVariable = addressVariable;
        this.networkInterface = networkInterface;
    }

    String adapter() {
        return "verbs:" + device;
    }

    /** Returns shell lines that set {@code $adapter} and {@code $address}. */
    String variables() {
        return "adapter=%s address=$%s\n".formatted(adapter(), addressVariable);
    }
}

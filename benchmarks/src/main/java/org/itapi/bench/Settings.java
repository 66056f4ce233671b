package org.itapi.bench;

import java.nio.file.Path;

/**
 * What every measurement of one run has in common.
 *
 * @param seconds how long each one lasts, after its warm-up
 * @param folder where the results and the scratch files go
 */
record Settings(int clientCpu, int serverCpu, double seconds, int repeats, Path folder, Journal journal) {
    String cpus() {
        return clientCpu + "," + serverCpu;
    }
}

package org.itapi.it.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

/** The lab itself, without the SDK: if this fails, no other lab result means anything. */
class HarnessLab {
    @Test
    void carriesTrafficOnBothDevicesAndReportsAFailure() throws Exception {
        LabRun.Result result =
                LabRun.guest("""
                        for address in $LAB_ROCE $LAB_GUEST; do
                          rping -s -a $address -p 7174 -C 2 -V &
                          lab-await-port 7174
                          rping -c -a $address -p 7174 -C 2 -V -v
                          wait $!
                        done
                        lab-signal pinged
                        lab-await seen
                        exit 7
                        """).host("lab-await pinged; lab-signal seen").run();

        assertEquals(7, result.status(), result.output());
        assertTrue(result.output().matches("(?s).*rdma-ping-1.*rdma-ping-1.*"), result.output());
    }
}

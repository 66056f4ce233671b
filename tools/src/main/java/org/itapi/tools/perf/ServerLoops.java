package org.itapi.tools.perf;

import org.itapi.PostFlags;

/** The server's loops. They only react, so they need not know which rounds are timed. */
final class ServerLoops {
    private final Link link;
    private final Buffers buffers;
    private final Workload workload;
    private final int size;
    private long answered;
    private long marks;
    private byte flag = Buffers.nextFlag((byte) 0);

    ServerLoops(Link link, Plan plan) {
        this.link = link;
        buffers = link.buffers;
        workload = plan.workload();
        size = plan.size();
    }

    /** Serves rounds until the end of the connection flushes a receive, which throws. */
    void serve() {
        while (true) {
            round();
        }
    }

    private void round() {
        while (link.marks == marks) {
            if (workload == Workload.SEND_LAT) {
                answerSend();
            } else if (workload == Workload.WRITE_LAT) {
                answerWrite();
            } else {
                consume();
            }
        }
        marks++;
        link.repost();
        Report.write(buffers.segment, link.received);
        link.send(0, PostFlags.UNSIGNALLED);
    }

    private void answerSend() {
        link.poll(1);
        if (link.received != answered) {
            answered++;
            link.send(size, PostFlags.UNSIGNALLED);
            link.repost();
        }
    }

    private void answerWrite() {
        if (buffers.flag() == flag) {
            buffers.setFlag(flag);
            link.write(PostFlags.UNSIGNALLED);
            flag = Buffers.nextFlag(flag);
            link.progressed();
        } else {
            link.poll(1);
        }
    }

    /** Takes the messages of send-bw. In the one-sided tests there are none, and polling only lends the provider a thread. */
    private void consume() {
        link.poll(Link.BURST);
        link.repost();
        while (link.received - answered >= Link.CREDIT) {
            answered += Link.CREDIT;
            link.repost();
            link.send(1, PostFlags.UNSIGNALLED);
        }
    }
}

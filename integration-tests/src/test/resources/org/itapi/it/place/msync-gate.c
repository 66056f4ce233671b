/*
 * Preloaded into a replica, to stand for a slow or failing disk. In the folder $MSYNC_GATE it notes each call's length in
 * "calls", holds the call while "stall" exists, and fails it while "fail" does.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int msync(void *address, size_t length, int flags) {
    int gate = open(getenv("MSYNC_GATE"), O_DIRECTORY);
    int calls = openat(gate, "calls", O_WRONLY | O_APPEND | O_CREAT, 0600);
    dprintf(calls, "%s %zu\n", flags & MS_SYNC ? "sync" : "async", length);
    close(calls);
    while (faccessat(gate, "stall", F_OK, 0) == 0) {
        usleep(5000);
    }
    int failing = faccessat(gate, "fail", F_OK, 0) == 0;
    close(gate);
    if (failing) {
        errno = EIO;
        return -1;
    }
    return syscall(SYS_msync, address, length, flags);
}

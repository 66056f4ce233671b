// Preloaded into an rsockets program, this makes it wait for its peer's goodbye before it says its own.
//
// rshutdown waits only for its sends to complete, which on siw means that TCP has buffered them. If a credit update then
// reaches the closed socket, TCP resets the connection and drops what it had not sent.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <rdma/rsocket.h>
#include <stdio.h>

int rshutdown(int socket, int how) {
  int (*real)(int, int) = (int (*)(int, int))dlsym(RTLD_NEXT, "rshutdown");
  char byte;
  printf("rstream's last read gave %zd\n", rrecv(socket, &byte, 1, 0));
  return real(socket, how);
}

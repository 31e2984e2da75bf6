/* Redis servers of the tests' own, on loopback. They die with the test. */
#ifndef EDDY_TESTS_SERVERS_H
#define EDDY_TESTS_SERVERS_H

#include <support.h>

typedef struct {
  pid_t pid;
  int port, bus_port;
  char folder[256];
  char settings[1024];
  char url[64];
} server;

/* Returns a folder of this process's own, which is removed when it exits. */
const char *scratch(void);

/* Returns formatted text that lasts for the next 15 calls. */
const char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Runs a shell command that must succeed. Returns its output, which lasts until the next call. */
const char *shell(const char *command);

int free_port(void);

/* Starts a server that keeps a log, with `settings` as further arguments. */
void server_start(server *server, const char *settings);

/* Kills a server with SIGKILL, and starts it again on the same port and files. */
void server_kill(server *server);
void server_restart(server *server);

/* Returns what redis-cli prints for `arguments`. */
const char *server_ask(const server *server, const char *arguments);

enum { CLUSTER_SIZE = 3 };

void cluster_start(server nodes[CLUSTER_SIZE]);

#endif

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

/* Returns the settings for TLS on `port`, with a certificate for localhost and 127.0.0.1. */
const char *tls_settings(int port);

/* Starts a replica, and waits until it has its primary's data. */
void replica_start(server *replica, const server *primary);

enum { CLUSTER_SIZE = 3, CLUSTER_SLOTS = 16384 };

void cluster_start(server nodes[CLUSTER_SIZE]);

/* The parts of that. A node starts alone, with the slots from `first` to `last`. Forming a Cluster
 * waits until each node serves. */
void cluster_start_node(server *node, int first, int last, const char *settings);
void cluster_form(server *nodes, int count);

/* Starts a replica of `primary`, and waits until it has the data and all `nodes` know of it. */
void cluster_start_replica(server *replica, const server *primary, const server *nodes, int count);

/* Returns the slot of a queue's keys, and the one of `nodes` that has keys in a slot. */
int cluster_slot_of(const server *node, const char *queue);
server *cluster_owner_of(server nodes[CLUSTER_SIZE], int slot);

/* The steps of moving a slot: marking it on both nodes, moving the keys that hold a word, and
 * telling all `nodes` of its new owner. */
void cluster_begin_move(int slot, const server *from, const server *to);
void cluster_move_keys(int slot, const server *from, const server *to, const char *word);
void cluster_end_move(int slot, const server *to, const server nodes[CLUSTER_SIZE]);

/* Tells whether a server has sent an error of a kind, such as "MOVED", since CONFIG RESETSTAT. */
bool server_has_refused(const server *server, const char *kind);

#endif

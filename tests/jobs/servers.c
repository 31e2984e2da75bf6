#include "servers.h"

#include <ftw.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[128];
static pid_t folder_owner;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  remove(path);
  return 0;
}

static void remove_scratch(void) {
  if (folder_owner == getpid())
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch(void) {
  if (folder_owner != getpid()) {
    snprintf(folder, sizeof folder, "%s/eddy-jobs-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    assert_non_null(mkdtemp(folder));
    folder_owner = getpid();
    atexit(remove_scratch);
  }
  return folder;
}

const char *text(const char *format, ...) {
  static char texts[16][2048];
  static size_t next;
  char *result = texts[next++ % COUNT(texts)];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(result, sizeof *texts, format, arguments);
  va_end(arguments);
  return result;
}

const char *shell(const char *command) {
  static char output[1 << 16];
  FILE *pipe = popen(command, "re"); // NOLINT(cert-env33-c)
  assert_non_null(pipe);
  size_t size = fread(output, 1, sizeof output - 1, pipe);
  output[size - (size && output[size - 1] == '\n')] = '\0';
  if (pclose(pipe) != 0)
    fail_msg("%s failed: %s", command, output);
  return output;
}

static int bind_port(int port) {
  struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  socklen_t size = sizeof address;
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
  assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &size), 0);
  /* Held until the test ends, so that no other test is given the port while its server is down.
   * Redis can bind it too, since both allow reuse and this socket does not listen. */
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  return ntohs(address.sin_port);
}

int free_port(void) { return bind_port(0); }

void server_restart(server *server) {
  const char *log = text("%s/log", server->folder);
  const char *command =
      text("exec redis-server --bind 127.0.0.1 --port %d --dir %s --logfile %s --save '' "
           "--appendonly yes %s",
           server->port, server->folder, log, server->settings);
  unlink(log);
  server->pid = fork();
  if (server->pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", command, NULL);
    _exit(127);
  }
  for (;; usleep(10000)) {
    char line[512];
    bool ready = false;
    FILE *file = fopen(log, "re");
    while (file && fgets(line, sizeof line, file))
      ready |= strstr(line, "Ready to accept") != NULL;
    if (file)
      fclose(file);
    if (ready)
      return;
    if (waitpid(server->pid, NULL, WNOHANG))
      fail_msg("redis-server ended: %s", shell(text("cat %s", log)));
  }
}

void server_start(server *server, const char *settings) {
  server->port = free_port();
  snprintf(server->folder, sizeof server->folder, "%s/redis-%d", scratch(), server->port);
  snprintf(server->settings, sizeof server->settings, "%s", settings);
  snprintf(server->url, sizeof server->url, "redis://127.0.0.1:%d", server->port);
  assert_int_equal(mkdir(server->folder, 0700), 0);
  server_restart(server);
}

void server_kill(server *server) {
  assert_true(server->pid > 0);
  kill(server->pid, SIGKILL);
  waitpid(server->pid, NULL, 0);
  server->pid = 0;
}

const char *server_ask(const server *server, const char *arguments) {
  return shell(text("redis-cli -h 127.0.0.1 -p %d %s", server->port, arguments));
}

bool server_has_refused(const server *server, const char *kind) {
  return strstr(server_ask(server, "info errorstats"), text("errorstat_%s:", kind));
}

/* Asks until the answer holds `words`, and fails after a minute. */
static void await_answer(const server *server, const char *question, const char *words) {
  question = strdupa(question);
  words = strdupa(words);
  for (int tries = 0; !strstr(server_ask(server, question), words); usleep(50000))
    if (++tries > 1200)
      fail_msg("\"%s\" never gave \"%s\"", question, words);
}

const char *tls_settings(int port) {
  return text("--tls-port %d --tls-cert-file " CERTIFICATES "server.crt "
              "--tls-key-file " CERTIFICATES "server.key "
              "--tls-ca-cert-file " CERTIFICATES "authority.crt",
              port);
}

void replica_start(server *replica, const server *primary) {
  server_ask(primary, "config set repl-diskless-sync-delay 0");
  server_start(replica, text("--replicaof 127.0.0.1 %d", primary->port));
  await_answer(replica, "info replication", "master_link_status:up");
}

static void start_without_slots(server *node, const char *settings) {
  node->bus_port = free_port();
  server_start(node, text("--cluster-enabled yes --cluster-port %d %s", node->bus_port, settings));
}

static void meet(const server *node, const server *others, int count) {
  for (int i = 0; i < count; i++)
    server_ask(node, text("cluster meet 127.0.0.1 %d %d", others[i].port, others[i].bus_port));
}

void cluster_start_node(server *node, int first, int last, const char *settings) {
  start_without_slots(node, settings);
  server_ask(node, text("cluster addslotsrange %d %d", first, last));
}

void cluster_form(server *nodes, int count) {
  for (int i = 0; i < count; i++) {
    server_ask(&nodes[i], text("cluster set-config-epoch %d", i + 1));
    meet(&nodes[i], nodes, i);
  }
  for (int i = 0; i < count; i++)
    await_answer(&nodes[i], "cluster info", "cluster_state:ok");
}

void cluster_start(server nodes[CLUSTER_SIZE]) {
  for (int i = 0; i < CLUSTER_SIZE; i++)
    cluster_start_node(&nodes[i], CLUSTER_SLOTS * i / CLUSTER_SIZE,
                       CLUSTER_SLOTS * (i + 1) / CLUSTER_SIZE - 1, "");
  cluster_form(nodes, CLUSTER_SIZE);
}

void cluster_start_replica(server *replica, const server *primary, const server *nodes, int count) {
  const char *id = strdupa(server_ask(primary, "cluster myid"));
  /* A replica is listed only once it has had something from its primary, such as a ping. */
  server_ask(primary, "config set repl-diskless-sync-delay 0 repl-ping-replica-period 1");
  start_without_slots(replica, "");
  meet(replica, nodes, count);
  await_answer(replica, text("cluster replicate %s", id), "OK");
  await_answer(replica, "info replication", "master_link_status:up");
  await_answer(replica, "cluster info", "cluster_state:ok");
  for (int i = 0; i < count; i++)
    await_answer(&nodes[i], "cluster nodes", text("slave %s", id));
}

int cluster_slot_of(const server *node, const char *queue) {
  return (int)strtol(server_ask(node, text("cluster keyslot 'eddy:{q:%s}'", queue)), NULL, 10);
}

server *cluster_owner_of(server nodes[CLUSTER_SIZE], int slot) {
  for (int i = 0; i < CLUSTER_SIZE; i++)
    if (strcmp(server_ask(&nodes[i], text("cluster countkeysinslot %d", slot)), "0") != 0)
      return &nodes[i];
  abort();
}

static void set_slot(const server *node, int slot, const char *state, const server *other) {
  server_ask(node,
             text("cluster setslot %d %s %s", slot, state, server_ask(other, "cluster myid")));
}

void cluster_begin_move(int slot, const server *from, const server *to) {
  set_slot(to, slot, "importing", from);
  set_slot(from, slot, "migrating", to);
}

void cluster_move_keys(int slot, const server *from, const server *to, const char *word) {
  server_ask(from, text("migrate 127.0.0.1 %d '' 0 20000 keys $(redis-cli -p %d cluster "
                        "getkeysinslot %d 100 | grep %s)",
                        to->port, from->port, slot, word));
}

void cluster_end_move(int slot, const server *to, const server nodes[CLUSTER_SIZE]) {
  set_slot(to, slot, "node", to);
  for (int i = 0; i < CLUSTER_SIZE; i++)
    set_slot(&nodes[i], slot, "node", to);
}

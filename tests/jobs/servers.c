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

void cluster_start(server nodes[CLUSTER_SIZE]) {
  enum { SLOTS = 16384 };
  for (int i = 0; i < CLUSTER_SIZE; i++) {
    nodes[i].bus_port = free_port();
    server_start(&nodes[i], text("--cluster-enabled yes --cluster-port %d", nodes[i].bus_port));
    server_ask(&nodes[i], text("cluster addslotsrange %d %d", SLOTS * i / CLUSTER_SIZE,
                               SLOTS * (i + 1) / CLUSTER_SIZE - 1));
    server_ask(&nodes[i], text("cluster set-config-epoch %d", i + 1));
    for (int j = 0; j < i; j++)
      server_ask(&nodes[i], text("cluster meet 127.0.0.1 %d %d", nodes[j].port, nodes[j].bus_port));
  }
  for (int i = 0; i < CLUSTER_SIZE; i++)
    while (!strstr(server_ask(&nodes[i], "cluster info"), "cluster_state:ok"))
      usleep(100000);
}

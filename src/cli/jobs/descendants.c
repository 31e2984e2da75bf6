/* Finding a command's descendants that have left its process group, as those under `timeout` or
 * `setsid` do. Left running, they would work on beside the job's next attempt.
 *
 * Each command gets a mark in its environment, which its descendants inherit:
 * EDDY_JOB_MARK=QUEUE:NUMBER:ADDED:STARTED. QUEUE is a digest of the store's and the queue's names.
 * ADDED tells the job from one with the same number in a store that was made anew. We look for the
 * mark in /proc/PID/environ, when a command is stopped and before we rerun a job whose worker
 * died. */
#include "work.h"

#include <dirent.h>
#include <eddy/pool.h>
#include <eddy/sync.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#define MARK_NAME "EDDY_JOB_MARK="

/* For this long after reading all of /proc, it is enough to look at the pids given out since. */
#define FULL_SCAN_LIFE EDDY_SECONDS(1)
/* An environment that stays empty for longer is not that of an exec under way. */
#define EXEC_TIME EDDY_MS(50)
/* A process that takes longer to die is stuck in the kernel, and runs none of its own code. */
#define DYING_TIME EDDY_SECONDS(1)

enum { DIGEST_BYTES = 16, MOST_NEW_PIDS = 1024, MOST_PASSES = 8 };

typedef struct marked_process {
  pid_t pid; /* 0 once it is of no more interest */
  eddy_time at;
  job_mark mark; /* zero if the environment was empty, as it is for a moment during an exec */
} marked_process;

/* The processes that bear a mark of our queue. */
typedef struct process_list {
  const char *prefix;
  marked_process *processes;
  size_t count, capacity;
  pid_t last_pid;
  eddy_time expires_at;
} process_list;

struct tracker {
  char prefix[sizeof MARK_NAME + (size_t)2 * DIGEST_BYTES + 1];
  char entry[160];
  const char **environment; /* `entry`, and then ours */
  eddy_mutex *mutex;        /* held while the pool uses `for_killing` */
  process_list for_killing, for_signalling;
};

static int name_queue(tracker *self, const invocation *call) {
  const char *store = eddy_jobs_store_name(call->store);
  OWNED char *path = realpath(store, NULL);
  OWNED char *words = NULL;
  int size = asprintf(&words, "%s%c%s", path ?: store, 0, eddy_jobs_queue_name(call->queue));
  if (size < 0)
    return -ENOMEM;
  char *end = cli_hex_digest(stpcpy(self->prefix, MARK_NAME), DIGEST_BYTES, words, (size_t)size);
  *end = ':';
  return 0;
}

static int copy_environment(tracker *self) {
  size_t count = 0;
  while (environ[count])
    count++;
  const char **next = self->environment = (const char **)calloc(count + 2, sizeof *next);
  if (!next)
    return -ENOMEM;
  *next++ = self->entry;
  for (size_t i = 0; i < count; i++)
    if (strncmp(environ[i], MARK_NAME, strlen(MARK_NAME)) != 0)
      *next++ = environ[i];
  return 0;
}

int cli_tracker_new(const invocation *call, tracker **made) {
  tracker *self = *made = calloc(1, sizeof *self);
  if (!self)
    return -ENOMEM;
  self->for_killing.prefix = self->for_signalling.prefix = self->prefix;
  return name_queue(self, call) ?: copy_environment(self) ?: eddy_mutex_new(&self->mutex);
}

void cli_tracker_free(tracker *self) {
  if (!self)
    return;
  eddy_mutex_free(self->mutex);
  free(self->for_killing.processes);
  free(self->for_signalling.processes);
  free((void *)self->environment);
  free(self);
}

const char *const *cli_tracker_environment(tracker *self, const job_mark *mark) {
  snprintf(self->entry, sizeof self->entry, "%s%" PRId64 ":%" PRId64 ":%" PRId64, self->prefix,
           mark->number, mark->added_at, mark->started_at);
  return self->environment;
}

/* The descriptor stands for that very process, even once another has its pid. */
static int open_process(pid_t pid) {
  char path[32];
  snprintf(path, sizeof path, "/proc/%d", pid);
  return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int64_t take_field(char **rest) { return strtoll(strsep(rest, ":") ?: "", NULL, 10); }

/* False if the process is known to bear no mark of our queue, or is not ours to look at. */
static bool read_mark(const process_list *self, int process, job_mark *mark) {
  int fd = openat(process, "environ", O_RDONLY | O_CLOEXEC);
  FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
  if (!file) {
    if (fd >= 0)
      close(fd);
    return false;
  }
  OWNED char *entry = NULL;
  size_t room = 0, prefix_size = strlen(self->prefix);
  bool empty = true, found = false;
  for (; !found && getdelim(&entry, &room, 0, file) > 0; empty = false)
    found = strncmp(entry, self->prefix, prefix_size) == 0;
  fclose(file);
  char *rest = found ? entry + prefix_size : NULL;
  mark->number = take_field(&rest);
  mark->added_at = take_field(&rest);
  mark->started_at = take_field(&rest);
  return found || empty;
}

static void add_process(process_list *self, marked_process seen) {
  if (self->count == self->capacity) {
    size_t capacity = MAX(self->capacity * 2, 64);
    marked_process *grown = reallocarray(self->processes, capacity, sizeof *grown);
    if (!grown)
      return;
    self->processes = grown;
    self->capacity = capacity;
  }
  self->processes[self->count++] = seen;
}

static void look_at(process_list *self, pid_t pid) {
  int process = pid > 0 && pid != getpid() ? open_process(pid) : -1;
  if (process < 0)
    return;
  marked_process seen = {.pid = pid, .at = eddy_now()};
  if (read_mark(self, process, &seen.mark))
    add_process(self, seen);
  close(process);
}

/* Returns 0 if the kernel does not say. */
static pid_t last_pid_given(void) {
  char text[16] = "";
  int fd = open("/proc/sys/kernel/ns_last_pid", O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return 0;
  ssize_t size = read(fd, text, sizeof text - 1);
  close(fd);
  return size > 0 ? (pid_t)strtol(text, NULL, 10) : 0;
}

static void scan_all(process_list *self) {
  self->count = 0;
  DIR *all = opendir("/proc");
  if (!all)
    return;
  for (const struct dirent *entry; (entry = readdir(all));)
    look_at(self, (pid_t)strtol(entry->d_name, NULL, 10));
  closedir(all);
  self->expires_at = eddy_now() + FULL_SCAN_LIFE;
}

static void update_list(process_list *self) {
  pid_t known = self->last_pid, last = self->last_pid = last_pid_given();
  if (!known || last < known || last - known > MOST_NEW_PIDS || eddy_now() >= self->expires_at)
    scan_all(self);
  else
    while (known < last)
      look_at(self, ++known);
}

/* Only this attempt and earlier ones. A worker that wakes up late must not kill the attempt that
 * has replaced its own. */
static bool covers(const job_mark *attempt, const job_mark *found) {
  return found->number == attempt->number && found->added_at == attempt->added_at &&
         found->started_at <= attempt->started_at;
}

typedef struct signal_pass {
  process_list *list;
  const job_mark *attempt;
  int signal;
  eddy_time wait_until; /* for each process to end */
} signal_pass;

static bool send_signal(const signal_pass *self, int process, pid_t pid) {
  struct pollfd ended = {(int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0};
  bool sent = syscall(SYS_pidfd_send_signal, process, self->signal, NULL, 0) == 0 ||
              ((errno == ENOSYS || errno == EPERM) && kill(pid, self->signal) == 0);
  if (ended.fd >= 0) {
    poll(&ended, 1, sent ? (int)(MAX(self->wait_until - eddy_now(), 0) / EDDY_MS(1)) : 0);
    close(ended.fd);
  }
  return sent;
}

/* The mark is read again through the descriptor that takes the signal, so both are one process's.
 * Returns true if another pass is called for. */
static bool signal_if_marked(const signal_pass *self, marked_process *seen) {
  int process = open_process(seen->pid);
  job_mark mark;
  bool again = false;
  if (process < 0 || !read_mark(self->list, process, &mark)) {
    seen->pid = 0;
  } else if (mark.number) {
    seen->mark = mark;
    again = covers(self->attempt, &mark) && send_signal(self, process, seen->pid);
  } else if (seen->mark.number) {
    again = true;
  } else if (eddy_now() - seen->at > EXEC_TIME) {
    seen->pid = 0;
  }
  if (process >= 0)
    close(process);
  return again;
}

static bool signal_all(const signal_pass *self) {
  bool again = false;
  update_list(self->list);
  for (size_t i = 0; i < self->list->count; i++) {
    marked_process *seen = &self->list->processes[i];
    if (seen->pid && (!seen->mark.number || covers(self->attempt, &seen->mark)))
      again |= signal_if_marked(self, seen);
  }
  return again;
}

/* A process may have forked just before it was killed, so we look again until none is found. */
static int kill_all(void *data) {
  signal_pass *self = data;
  self->wait_until = eddy_now() + DYING_TIME;
  for (int pass = 0; pass < MOST_PASSES && signal_all(self); pass++)
    continue;
  return 0;
}

int cli_tracker_kill(tracker *self, const job_mark *attempt) {
  EDDY_LOCK(self->mutex);
  signal_pass all = {&self->for_killing, attempt, .signal = SIGKILL};
  int result = eddy_work(EDDY_LANE_BLOCKING, kill_all, &all);
  /* With no thread to be had, block the loop: these very processes may be what the machine is full
   * of. */
  return eddy_jobs_is_shortage(result) ? kill_all(&all) : result;
}

void cli_tracker_signal(tracker *self, const job_mark *attempt, int signal) {
  signal_pass all = {&self->for_signalling, attempt, .signal = signal};
  /* Once more, for what they forked meanwhile. */
  if (signal_all(&all))
    signal_all(&all);
}

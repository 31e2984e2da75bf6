/* What a lease's holder stores about itself, and how others tell from that whether it is alive:
 * step 4 in recover.c. */
#include "lease.h"

#include <inttypes.h>
#include <jansson.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_line(const char *path, char *line, int size) {
  FILE *file = fopen(path, "re");
  if (!file)
    return false;
  bool read = fgets(line, size, file) != NULL;
  fclose(file);
  return read;
}

typedef struct {
  bool ended; /* but not yet waited for */
  int64_t birth;
} process_facts;

/* Reads /proc/PID/stat, whose fields are numbered as in proc(5). */
static bool read_process(int64_t pid, process_facts *facts) {
  enum { STATE = 3, THREADS = 20, START_TIME = 22 };
  char path[48], line[1024];
  snprintf(path, sizeof path, "/proc/%" PRId64 "/stat", pid);
  char *rest = read_line(path, line, sizeof line) ? strrchr(line, ')') : NULL;
  const char *fields[START_TIME + 1];
  for (int i = STATE - 1; i <= START_TIME; i++)
    if (!(fields[i] = strsep(&rest, " ")))
      return false;
  facts->ended = *fields[STATE] == 'Z' && strtol(fields[THREADS], NULL, 10) <= 1;
  facts->birth = strtoll(fields[START_TIME], NULL, 10);
  return true;
}

static uintmax_t namespace_of(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* False in a container that shows the /proc of another PID namespace. */
static bool proc_is_ours(void) {
  char target[24] = "";
  return readlink("/proc/self", target, sizeof target - 1) > 0 &&
         strtol(target, NULL, 10) == getpid();
}

/* Process ids can be compared only within one boot and one PID namespace, and start times only
 * within one time namespace. So those three make up `machine`. */
static holder_info describe_process(void) {
  holder_info self = {.info.pid = getpid()};
  gethostname(self.info.host, sizeof self.info.host - 1);
  char boot[37];
  process_facts facts;
  if (proc_is_ours() && read_line("/proc/sys/kernel/random/boot_id", boot, sizeof boot) &&
      read_process(self.info.pid, &facts)) {
    self.birth = facts.birth;
    snprintf(self.machine, sizeof self.machine, "%s/%ju/%ju", boot,
             namespace_of("/proc/self/ns/pid"), namespace_of("/proc/self/ns/time"));
  }
  return self;
}

/* The store remembers the answer, and not the process, whose children would inherit it. One that
 * lacks the machine may be due to a passing shortage of descriptors. */
holder_info eddy__holder_self(eddy_jobs_store *store) {
  if (store->self)
    return *store->self;
  holder_info self = describe_process();
  if (*self.machine && (store->self = malloc(sizeof self)))
    *store->self = self;
  return self;
}

char *eddy__holder_encode(const holder_info *about) {
  const eddy_jobs_worker_info *info = &about->info;
  json_t *json = json_pack(
      "{sb ss so? sI sI sI sI sI sI sI sI sf}", "input", about->input, "machine", about->machine,
      "host", json_string(info->host), "pid", (json_int_t)info->pid, "birth",
      (json_int_t)about->birth, "recipe", (json_int_t)about->recipe, "fresh_from",
      (json_int_t)about->fresh_from, "lease", (json_int_t)about->lease, "started_at",
      (json_int_t)to_micros(info->started_at), "concurrency", (json_int_t)info->concurrency,
      "finished", (json_int_t)info->finished, "rate", info->rate);
  char *text = json_dumps(json, JSON_COMPACT);
  json_decref(json);
  return text;
}

static void get_text(json_t *json, const char *key, char *text, size_t size) {
  const char *value = json_string_value(json_object_get(json, key));
  snprintf(text, size, "%s", value ? value : "");
}

static int64_t get_integer(json_t *json, const char *key) {
  return json_integer_value(json_object_get(json, key));
}

holder_info eddy__holder_decode(const lease_holder *holder) {
  json_t *json = json_loadb(holder->about.data, holder->about.size, 0, NULL);
  holder_info about = {
      .input = json_is_true(json_object_get(json, "input")),
      .birth = get_integer(json, "birth"),
      .recipe = get_integer(json, "recipe"),
      .fresh_from = get_integer(json, "fresh_from"),
      .lease = MAX(get_integer(json, "lease"), 0),
      .info = {.id = holder->id,
               .pid = get_integer(json, "pid"),
               .concurrency = get_integer(json, "concurrency"),
               .running = holder->held,
               .finished = get_integer(json, "finished"),
               .rate = json_number_value(json_object_get(json, "rate")),
               .started_at = from_micros(MAX(get_integer(json, "started_at"), 0))},
  };
  get_text(json, "machine", about.machine, sizeof about.machine);
  get_text(json, "host", about.info.host, sizeof about.info.host);
  json_decref(json);
  return about;
}

bool eddy__holder_died(const holder_info *about, const holder_info *self) {
  if (!*self->machine || strcmp(about->machine, self->machine) != 0 || about->info.pid <= 0)
    return false;
  process_facts facts;
  if (read_process(about->info.pid, &facts))
    return facts.ended || facts.birth != about->birth;
  /* /proc may hide other users' processes. */
  return kill((pid_t)about->info.pid, 0) < 0 && errno == ESRCH;
}

bool eddy__holder_is_alive(const lease_holder *holder, const holder_info *about,
                           const holder_info *self, micros now) {
  return !holder->evicted && holder->expires_at > now && !eddy__holder_died(about, self);
}

bool eddy__holder_expired_by_our_clock(const lease_holder *holder, const holder_info *about,
                                       micros now, eddy_time watched) {
  return about->lease && holder->expires_at - now - JOBS_CLOCK_STEP > about->lease &&
         to_micros(watched) > about->lease;
}

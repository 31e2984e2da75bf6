/* Spreads the runs of a scenario over child processes, and reports on those that are rejected. */
#include "inject.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Many runs wait for a retry, so there are more lanes than cores. */
enum { LANES = 6, MOST_REJECTIONS = 18, PATIENCE_SECONDS = 60 };

static const char *const kind_names[FAULT_KINDS] = {"allocation", "bulk",  "call",  "completion",
                                                    "interrupt",  "short", "kernel"};

typedef struct {
  trial run;
  pid_t pid;
  int log; /* the output of its present run */
} lane;

static struct {
  lane lanes[LANES];
  atomic_long next; /* in the runs of all kinds, one after the other */
  long places[FAULT_KINDS], runs[FAULT_KINDS];
  atomic_long injected[FAULT_KINDS];
  uint64_t features;
} * shared;

static const char *only_kind;
static long only_nth, totals[FAULT_KINDS];
static char folder[128];

static long setting(const char *name, long otherwise) {
  return getenv(name) ? strtol(getenv(name), NULL, 10) : otherwise;
}

static void try_run(const scenario *scenario, lane *self, fault_kind kind, long nth) {
  self->run = (trial){.kind = kind, .nth = nth};
  EXPECT(ftruncate(self->log, 0) == 0 && lseek(self->log, 0, SEEK_SET) == 0);
  alarm(setting("FAULTS_PATIENCE", PATIENCE_SECONDS));
  run_trial(scenario, &self->run);
  shared->injected[kind] += self->run.injected > 0;
}

static void count_places(const scenario *scenario, lane *self) {
  /* The first run may load libraries and fill caches. */
  try_run(scenario, self, FAULT_REFUSAL, 0);
  shared->features = self->run.features;
  try_run(scenario, self, FAULT_CALL, 0);
  for (int kind = 0; kind < FAULT_REFUSAL; kind++)
    shared->places[kind] = self->run.places[kind];
}

static void take_runs(const scenario *scenario, lane *self) {
  /* Code that runs only once a process would shift every place after it. */
  try_run(scenario, self, FAULT_CALL, 0);
  for (;;) {
    long index = shared->next++;
    int kind = 0;
    while (kind < FAULT_REFUSAL && index >= shared->runs[kind])
      index -= shared->runs[kind++];
    if (kind == FAULT_REFUSAL)
      return;
    try_run(scenario, self, kind,
            only_nth ?: 1 + index * shared->places[kind] / shared->runs[kind]);
  }
}

/* Each needs a new process, since eddy remembers what the kernel lacks. */
static void try_old_kernel(const scenario *scenario, lane *self) {
  if (strcmp(getenv("EDDY_BACKEND") ?: "", "uring") == 0)
    unsetenv("EDDY_BACKEND");
  try_run(scenario, self, FAULT_REFUSAL, self->run.nth);
  _exit(0);
}

typedef void lane_work(const scenario *scenario, lane *self);

static void start_lane(const scenario *scenario, lane *self, lane_work *work) {
  fflush(NULL);
  pid_t pid = fork();
  assert_true(pid >= 0);
  if (pid > 0) {
    self->pid = pid;
    return;
  }
  /* cmocka's handlers would go on with the next test in this process. */
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};
  for (size_t i = 0; i < COUNT(crashes); i++)
    signal(crashes[i], SIG_DFL);
  char path[sizeof folder + 16];
  snprintf(path, sizeof path, "%s/%d", folder, (int)(self - shared->lanes));
  mkdir(path, 0700);
  EXPECT(chdir(path) == 0 && dup2(self->log, STDOUT_FILENO) > 0 &&
         dup2(self->log, STDERR_FILENO) > 0);
  work(scenario, self);
  exit(0);
}

static void describe(const scenario *scenario, const lane *self, int status, FILE *report) {
  const trial *run = &self->run;
  fprintf(report, "REJECTED: %s %s %ld (%s)\n", scenario->name, kind_names[run->kind], run->nth,
          !run->injected               ? "no fault"
          : run->kind == FAULT_REFUSAL ? old_kernel_name(run->nth)
                                       : run->call);
  char text[4096];
  ssize_t size;
  for (off_t at = 0; (size = pread(self->log, text, sizeof text, at)) > 0; at += size)
    fwrite(text, 1, (size_t)size, report);
  if (WIFSIGNALED(status))
    fprintf(report, "%s\n", WTERMSIG(status) == SIGALRM ? "hang" : strsignal(WTERMSIG(status)));
  fprintf(report, "%s", run->depth ? "The fault was at:\n" : "");
  fflush(report);
  backtrace_symbols_fd(run->stack, run->depth, fileno(report));
}

/* Waits for the lane's process, if any. Returns 1 if it has rejected a run. */
static unsigned finish_lane(const scenario *scenario, lane *self, FILE *report) {
  int status = 0;
  if (self->pid)
    assert_int_equal(waitpid(self->pid, &status, 0), self->pid);
  self->pid = 0;
  if (status)
    describe(scenario, self, status, report);
  return status != 0;
}

static bool is_chosen(fault_kind kind) {
  return !only_kind || strcmp(only_kind, kind_names[kind]) == 0;
}

/* Returns how many lanes are worth starting. */
static int plan_runs(const scenario *scenario) {
  enum { SANITIZER_COST = 4, RUNS_A_LANE = 50, SANITIZED_RUNS = 400 };
  long most = scenario->most_runs ?: LONG_MAX, total = 0;
  if (*(getenv("EDDY_SANITIZE") ?: ""))
    most = scenario->most_runs ? most / SANITIZER_COST : SANITIZED_RUNS;
  most = only_nth ? 1 : setting("FAULTS_RUNS", most);
  for (int kind = 0; kind < FAULT_REFUSAL; kind++) {
    long places = is_chosen(kind) ? shared->places[kind] : 0;
    total += shared->runs[kind] = places < most ? places : most;
  }
  return total / RUNS_A_LANE < LANES ? 1 + (int)(total / RUNS_A_LANE) : LANES;
}

static unsigned try_faults(const scenario *scenario, FILE *report) {
  unsigned rejected = 0;
  int count = plan_runs(scenario);
  for (unsigned before = UINT_MAX; rejected != before && rejected < MOST_REJECTIONS;) {
    before = rejected;
    for (int i = 0; i < count; i++)
      start_lane(scenario, &shared->lanes[i], take_runs);
    for (int i = 0; i < count; i++)
      rejected += finish_lane(scenario, &shared->lanes[i], report);
  }
  return rejected;
}

static unsigned try_old_kernels(const scenario *scenario, FILE *report) {
  unsigned rejected = 0;
  for (long nth = 1; nth <= old_kernel_count + LANES; nth++) {
    lane *self = &shared->lanes[nth % LANES];
    rejected += finish_lane(scenario, self, report);
    self->run.nth = nth;
    if (nth <= old_kernel_count &&
        (only_nth ? nth == only_nth : old_kernel_matters(nth, shared->features)))
      start_lane(scenario, self, try_old_kernel);
  }
  return rejected;
}

static void prepare(void) {
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  assert_true(shared != MAP_FAILED);
  for (int i = 0; i < LANES; i++)
    assert_ok(shared->lanes[i].log = memfd_create("log", MFD_CLOEXEC));
  /* On a disk, each run would wait for fsync(). */
  snprintf(folder, sizeof folder, "%s/eddy-faults-XXXXXX",
           access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
  assert_non_null(mkdtemp(folder));
}

unsigned sweep(const scenario *scenario, FILE *report) {
  prepare();
  start_lane(scenario, &shared->lanes[0], count_places);
  unsigned rejected = finish_lane(scenario, &shared->lanes[0], report);
  if (!rejected)
    rejected = try_faults(scenario, report) +
               (is_chosen(FAULT_REFUSAL) ? try_old_kernels(scenario, report) : 0);
  fprintf(report, "%s:", scenario->name);
  for (int kind = 0; kind < FAULT_KINDS; kind++) {
    fprintf(report, " %s %ld", kind_names[kind], shared->injected[kind]);
    if (shared->runs[kind] < shared->places[kind])
      fprintf(report, " of %ld", shared->places[kind]);
    fprintf(report, kind + 1 < FAULT_KINDS ? "," : "\n");
    totals[kind] += shared->injected[kind];
  }
  for (int i = 0; i < LANES; i++)
    close(shared->lanes[i].log);
  munmap(shared, sizeof *shared);
  empty_folder(folder);
  rmdir(folder);
  return rejected;
}

static void sweep_as_test(void **state) {
  long before = totals[FAULT_ALLOCATION];
  assert_int_equal(sweep(*state, stdout), 0);
  assert_true(only_kind || totals[FAULT_ALLOCATION] > before);
}

int sweep_all(const scenario *scenarios, size_t count, int argc, char **argv) {
  struct CMUnitTest tests[count];
  size_t chosen = 0;
  for (size_t i = 0; i < count; i++)
    if (argc < 2 || strcmp(argv[1], scenarios[i].name) == 0)
      tests[chosen++] = (struct CMUnitTest){scenarios[i].name, sweep_as_test,
                                            .initial_state = (void *)&scenarios[i]};
  assert_true(chosen > 0);
  only_kind = argc > 2 ? argv[2] : NULL;
  only_nth = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
  /* A rejected scenario need not hide the others. */
  unsetenv("CMOCKA_TEST_ABORT");
  int status = _cmocka_run_group_tests("faults", tests, chosen, NULL, NULL);
  printf("Injected:");
  for (int kind = 0; kind < FAULT_KINDS; kind++)
    printf(" %s %ld%s", kind_names[kind], totals[kind], kind + 1 < FAULT_KINDS ? "," : "\n");
  return status;
}

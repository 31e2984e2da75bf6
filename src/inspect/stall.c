/* The stall report. The loop notes when each callback begins, and a thread watches that time. */
#include "async/private.h"
#include "inspect.h"
#include "snapshot.h"

#include <eddy/lowlevel/observer.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

/* Its default is to be ignored, and debuggers pass it on in silence. */
#define STALL_SIGNAL SIGURG

typedef struct watchdog {
  eddy_observer observer;
  eddy_time limit;         /* 0 while it is off */
  _Atomic eddy_time began; /* of the running callback, or 0 */
  eddy_time reported;      /* the `began` of the latest one that was */
  const char *type, *site;
  const void *handler_return;
  snapshot snapshot;
  pthread_t thread;
  sem_t stopped;
} watchdog;

/* For the signal handler, which cannot look the loop's state up. */
static __thread watchdog *own __attribute__((tls_model("initial-exec")));

static void before(eddy_observer *observer, const eddy_runnable *runnable, eddy_phase phase) {
  watchdog *self = (watchdog *)observer;
  self->type = eddy_runnable_name(runnable);
  self->site = runnable->site;
  atomic_store_explicit(&self->began, eddy_real_now(), memory_order_release);
}

static void after(eddy_observer *observer) {
  watchdog *self = (watchdog *)observer;
  eddy_time began = atomic_exchange(&self->began, 0);
  if (began && began == self->reported)
    (void)fprintf(stderr, "eddy: the stall ended after %s\n",
                  eddy__duration(eddy_real_now() - began).text);
}

static void report(FILE *out) {
  const eddy_task *task = eddy_task_current();
  const char *site = task ? eddy__task_site(task) : own->site;
  (void)fputs("eddy: stall: ", out);
  if (task)
    (void)fprintf(out, "task \"%s\"", eddy_task_name(task));
  else
    (void)fputs(own->type, out);
  (void)fprintf(out, " has run for %s\n", eddy__duration(eddy_real_now() - own->began).text);
  if (!task && eddy__print_script_stack(out))
    return;
  eddy__print_c_stack(out, own->handler_return);
  if (site)
    (void)fprintf(out, "    started at %s\n", site);
}

static void on_signal(int signal) {
  watchdog *self = own;
  eddy_time began = self ? self->began : 0;
  if (!began || began == self->reported || eddy_real_now() - began < self->limit)
    return;
  int saved_errno = errno;
  self->handler_return = __builtin_return_address(0);
  if (eddy__snapshot_take(&self->snapshot, report))
    self->reported = began;
  errno = saved_errno;
}

/* Returns false once the watchdog is stopped. */
static bool sleep_past(watchdog *self, eddy_time start) {
  eddy_time end = self->limit < EDDY_FOREVER - start ? start + self->limit : EDDY_FOREVER;
  struct timespec deadline = {end / EDDY_SECONDS(1), end % EDDY_SECONDS(1)};
  return sem_clockwait(&self->stopped, CLOCK_MONOTONIC, &deadline) < 0;
}

static void *watch(void *data) {
  watchdog *self = data;
  pthread_setname_np(pthread_self(), "eddy-stall");
  for (eddy_time accused = 0;;) {
    eddy_time now = eddy_real_now(), began = self->began;
    bool watching = began && began != accused;
    if (watching && now - began >= self->limit) {
      accused = began;
      eddy__snapshot_request(&self->snapshot);
    } else if (!sleep_past(self, watching ? began : now)) {
      return NULL;
    }
  }
}

/* The thread must take none of the program's signals. */
static int start_thread(watchdog *self) {
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &mask);
  int error = pthread_create(&self->thread, NULL, watch, self);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  return -error;
}

static void stop(void *data) {
  watchdog *self = data;
  if (!self || !self->limit)
    return;
  own = NULL;
  sem_post(&self->stopped);
  pthread_join(self->thread, NULL);
  sem_destroy(&self->stopped);
  eddy__snapshot_close(&self->snapshot);
  eddy_list_remove(&self->observer.link);
  self->limit = 0;
}

static const eddy_loop_state_type watchdog_type = {sizeof(watchdog), stop};

static bool signal_is_taken(void) {
  struct sigaction present;
  sigaction(STALL_SIGNAL, NULL, &present);
  return present.sa_handler != SIG_DFL && present.sa_handler != SIG_IGN &&
         present.sa_handler != on_signal;
}

int eddy_stall_report_start(eddy_time limit) {
  watchdog *self = eddy__inspect_state(&watchdog_type);
  if (!self)
    return eddy__inspect_refuse();
  if (limit <= 0)
    return eddy_fail(-EINVAL, "the limit of a stall must be positive");
  if (self->limit || signal_is_taken())
    return eddy_fail(-EBUSY, self->limit ? "stalls are already reported" : "SIGURG is in use");
  *self = (watchdog){.observer = {.before = before, .after = after}, .limit = limit};
  sem_init(&self->stopped, 0, 0);
  int status = eddy__snapshot_open(&self->snapshot, STALL_SIGNAL, on_signal, NULL);
  if (status == 0 && (status = start_thread(self)) < 0)
    eddy__snapshot_close(&self->snapshot);
  if (status < 0) {
    self->limit = 0;
    return eddy_wrap(status, "cannot watch for stalls");
  }
  own = self;
  eddy_observe(&self->observer);
  return 0;
}

void eddy_stall_report_stop(void) { stop(eddy__inspect_state(&watchdog_type)); }

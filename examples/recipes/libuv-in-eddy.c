/* A library that is written for libuv, inside an eddy program. Each line of standard input is
 * "MILLISECONDS COMMAND", which the library runs with that time limit. The program ends when
 * neither loop has work. Usage: libuv-in-eddy */
#include <eddy/eddy.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

/* --- The library, which knows nothing of eddy --- */

typedef struct command {
  uv_process_t process;
  uv_timer_t limit;
  int status; /* the exit status, 128 plus a signal, or libuv's error */
  void (*done)(int status, void *data);
  void *data;
} command;

static void finish(uv_handle_t *limit) {
  command *self = limit->data;
  self->done(self->status, self->data);
  free(self);
}

static void close_limit(uv_handle_t *process) {
  uv_close((uv_handle_t *)&((command *)process)->limit, finish);
}

static void on_exited(uv_process_t *process, int64_t status, int signal) {
  command *self = (command *)process;
  self->status = signal ? 128 + signal : (int)status;
  uv_timer_stop(&self->limit);
  uv_close((uv_handle_t *)process, close_limit);
}

static void on_limit(uv_timer_t *limit) { uv_process_kill(limit->data, SIGKILL); }

/* Calls `done` exactly once, unless it fails. */
static int command_run(uv_loop_t *loop, char *text, uint64_t milliseconds,
                       void (*done)(int status, void *data), void *data) {
  command *self = malloc(sizeof *self);
  if (!self)
    return UV_ENOMEM;
  *self = (command){.limit.data = self, .done = done, .data = data};
  uv_timer_init(loop, &self->limit);
  char *arguments[] = {"sh", "-c", text, NULL};
  uv_process_options_t options = {.exit_cb = on_exited, .file = "sh", .args = arguments};
  self->status = uv_spawn(loop, &self->process, &options);
  if (self->status < 0)
    uv_close((uv_handle_t *)&self->process, close_limit);
  else
    uv_timer_start(&self->limit, on_limit, milliseconds, 0);
  return 0;
}

/* --- The bridge --- */

static uv_loop_t guest;
static uv_async_t wake_up;
static eddy_scope *guest_scope; /* of the task that drives it, which must outlast any one caller */
static bool driving;

/* Waits as libuv itself would: for I/O, but no longer than until its next timer. */
static int wait_for_guest(void) {
  uv_update_time(&guest);
  int milliseconds = uv_backend_timeout(&guest);
  EDDY_SCOPE(wait,
             .deadline = milliseconds < 0 ? EDDY_FOREVER : eddy_deadline(EDDY_MS(milliseconds)));
  int status = eddy_wait_ready(uv_backend_fd(&guest), EDDY_READABLE);
  return status == -ETIMEDOUT ? 0 : status;
}

static int drive_guest(void *unused) {
  int status = 0;
  while (status >= 0 && uv_run(&guest, UV_RUN_NOWAIT))
    status = wait_for_guest();
  driving = false;
  return status;
}

/* Call this just before each call into the library, with no await in between. libuv's clock has
 * stood still since it last ran, and the task that drives it knows nothing of the new work. */
static int wake_guest(void) {
  uv_update_time(&guest);
  if (driving)
    return uv_async_send(&wake_up);
  EDDY_TRY(eddy_spawn(guest_scope, drive_guest, NULL));
  driving = true;
  return 0;
}

/* After a failure, the library may still have work. This blocks until it has finished. */
static void close_guest(uv_loop_t *loop) {
  uv_close((uv_handle_t *)&wake_up, NULL);
  uv_run(loop, UV_RUN_DEFAULT);
  uv_loop_close(loop);
}

/* --- The program, on eddy --- */

static void resolve(int status, void *promise) {
  eddy_resolve(promise, eddy_number(status));
  eddy_promise_release(promise);
}

/* The library's callback has a reference of its own, so it may come after a cancelled await. */
static int run(char *text, uint64_t milliseconds) {
  EDDY_TRY(wake_guest());
  eddy_promise *exited = eddy_promise_new();
  if (!exited)
    return -ENOMEM;
  int started = command_run(&guest, text, milliseconds, resolve, eddy_promise_retain(exited));
  if (started < 0)
    resolve(started, exited);
  eddy_value status;
  EDDY_TRY(eddy_await(exited, &status));
  return (int)status.number;
}

typedef struct line {
  char text[1024];
} line;

static int run_line(void *data) {
  char *text;
  uint64_t milliseconds = strtoull(((line *)data)->text, &text, 10);
  int status = run(text, milliseconds);
  EDDY_TRY(status);
  printf("status %d:%s", status, text);
  return 0;
}

static int app(void *unused) {
  EDDY_TRY(uv_loop_init(&guest)); /* on Unix, libuv's errors are -errno too */
  EDDY_TRY(uv_async_init(&guest, &wake_up, NULL));
  uv_unref((uv_handle_t *)&wake_up);
  EDDY_DEFER(close_guest, &guest);
  EDDY_AUTO eddy_stream *input = NULL;
  EDDY_TRY(eddy_stream_open(0, &input));

  EDDY_SCOPE(scope, .name = "commands");
  guest_scope = scope;
  line next;
  ssize_t length;
  while ((length = eddy_read_line(input, next.text, sizeof next.text)) > 0)
    EDDY_TRY(eddy_spawn_copy(scope, run_line, &next));
  EDDY_TRY(length);
  return eddy_scope_join(scope); /* waits for the library's work too */
}

int main(void) {
  setlinebuf(stdout);
  return eddy_main(app, NULL);
}

/* A service for service.test.mjs. Its first argument is the address, or "-" for none. The others
 * are settings, such as "loops=3" or "fail=setup". It prints what happens, a line at a time. */
#include <eddy/service.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char **settings;
static atomic_int loops_set_up;
static _Thread_local int loop_number;

static const char *setting(const char *name) {
  for (char **each = settings; *each; each++)
    if (strncmp(*each, name, strlen(name)) == 0)
      return *each + strlen(name);
  return NULL;
}

static int number(const char *name) { return (int)strtol(setting(name) ?: "0", NULL, 10); }

static int say(const char *what, const char *detail) {
  return dprintf(STDOUT_FILENO, "%s %s\n", what, detail) < 0 ? -errno : 0;
}

static int fail_if(const char *name) {
  return setting(name) ? eddy_fail(-EIO, "%s as asked", name) : 0;
}

static int fail_later(void *data) { return eddy_signal_wait(SIGUSR2) < 0 ? 0 : fail_if("fail="); }

static int setup(void *data) {
  loop_number = ++loops_set_up;
  EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  EDDY_TRY(fail_if("fail=every-setup"));
  if (loop_number == 2)
    EDDY_TRY(fail_if("fail=one-setup"));
  if (loop_number == 2 && setting("fail=later"))
    EDDY_TRY(eddy_task_start(NULL, fail_later, NULL, &(eddy_task_options){.eager = true}, NULL));
  if (loop_number == 2 && setting("slow-setup"))
    return say("waiting", "in setup") ?: eddy_sleep(EDDY_FOREVER);
  return say("setup", data);
}

static int teardown(void *data) {
  EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  return fail_if("fail=teardown") ?: say("teardown", data);
}

static int on_ready(const eddy_address *address, void *data) {
  return fail_if("fail=ready") ?: say("ready", eddy_address_format(address).text);
}

static void on_finish(const eddy_http_request *request, const eddy_http_outcome *outcome,
                      void *data) {
  say("finished", data);
}

static int identify(eddy_http_request *request, void *data) {
  char text[32];
  int size = snprintf(text, sizeof text, "%d/%d", (int)getpid(), loop_number);
  return eddy_http_respond(request, 200, text, (size_t)size);
}

static int wait_for_stop(eddy_http_request *request, void *data) {
  EDDY_TRY(say("handling", eddy_http_stopping(request) ? "late" : "early"));
  EDDY_TRY(eddy_http_wait_for_stop(request));
  return eddy_http_respond(request, eddy_http_stopping(request) ? 200 : 500, "stopping", 8);
}

static int wait_for_ever(eddy_http_request *request, void *data) {
  return say("handling", "for ever") ?: eddy_sleep(EDDY_FOREVER);
}

/* Holds its whole loop up, until standard input ends. */
static int block(eddy_http_request *request, void *data) {
  EDDY_TRY(say("handling", "by blocking"));
  return read(STDIN_FILENO, &(char){0}, 1) < 0 ? -errno : identify(request, data);
}

static void on_signal(int signal) { (void)!write(STDOUT_FILENO, "signal\n", 7); }

int main(int argc, char **argv) {
  if (argc < 2)
    return 2;
  settings = argv + 2;
  if (setting("own-signal"))
    (void)signal(SIGUSR1, on_signal);
  const eddy_route routes[] = {
      {.pattern = setting("pattern=") ?: "GET /", .handler = identify},
      {.pattern = "GET /stop", .handler = wait_for_stop},
      {.pattern = "GET /for-ever", .handler = wait_for_ever},
      {.pattern = "GET /block", .handler = block},
      {0},
  };
  eddy_http_main_options options = {
      .http.max_connections = (size_t)number("connections="),
      .http.on_finish = setting("log") ? on_finish : NULL,
      .loops = (unsigned)number("loops="),
      .grace = EDDY_MS(number("grace=")),
      .descriptor = number("descriptor="),
      .setup = setup,
      .teardown = teardown,
      .on_ready = on_ready,
      .data = "data",
  };
  return eddy_http_main(strcmp(argv[1], "-") ? argv[1] : NULL, routes, &options);
}

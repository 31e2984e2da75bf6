#include "script.h"

#include <eddy/js_host.h>

/* The caches of modules and packages only grow. */
enum { INPUTS_A_RUNTIME = 1000 };

static eddy_loop *loop;
static eddy_js *js;

__attribute__((section("__libfuzzer_extra_counters"), used)) static uint8_t outcomes[1 << 12];

__attribute__((no_sanitize("address"))) static int reached(eddy_js_invocation *call, void *data) {
  uint32_t hash = 0;
  for (const char *text = eddy_js_argument(call, 0).data; *text; text++)
    hash = hash * 31 + (uint8_t)*text;
  outcomes[hash % sizeof outcomes] = 1;
  return 0;
}

static int fail(eddy_error *error, void *data) {
  eddy_error_print(error, stderr);
  CHECK(!"the script throws nothing");
}

static void stop(void) {
  eddy_js_free(js);
  CHECK(eddy_loop_free(loop) == 0);
}

static void start(const char *path) {
  eddy_js_options options = {.arguments = (char *[]){(char *)own_folder(), NULL},
                             .on_uncaught = fail};
  CHECK(eddy_loop_new(NULL, &loop) == 0 && eddy_js_new(&options, &js) == 0);
  CHECK(eddy_js_expose(js, "reached", reached, NULL) == 0 && eddy_js_run_file(js, path) == 0);
}

static int call_check(void *input) {
  eddy_promise *checked = eddy_js_call(js, "check", input, 1);
  CHECK(eddy_await(checked, NULL) == 0);
  return 0;
}

int run_script(const char *path, const uint8_t *data, size_t size) {
  static size_t count;
  if (count++ % INPUTS_A_RUNTIME == 0) {
    stop();
    start(path);
  }
  if (count == 1)
    atexit(stop);
  eddy_js_value input = eddy_js_bytes(data, size);
  CHECK(eddy_spawn(NULL, call_check, &input) == 0);
  CHECK(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE) == 0);
  return 0;
}

/* Scripts inside a host's frame loop. */
#include "support.h"

#include <eddy/js_host.h>
#include <poll.h>
#include <stdlib.h>

static eddy_loop *loop;

static int open_loop(void **state) { return eddy_loop_new(NULL, &loop); }
static int close_loop(void **state) { return eddy_loop_free(loop); }

static void run_source(eddy_js *js, const char *source) {
  eddy_js_run_source(js, "test", source, strlen(source));
}

/* Each callback logs its number, takes some time and starts more. The beat keeps the loop from
 * resting, where only an unbroken run would move the virtual clock. */
static const char SEEDED[] =
    "let seed = +process.argv[1], starts = 0, timer, immediate;"
    "const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;"
    "process.on('uncaughtException', (id) => step(-id, 0));"
    "process.on('unhandledRejection', (error) => step(-error.id, 0));"
    "const forms = ["
    "  (f) => (timer = setTimeout(f, below(4))), (f) => (immediate = setImmediate(f)),"
    "  (f) => setTimeout(f, 1), process.nextTick, queueMicrotask, (f) => promised().then(f),"
    "  (f) => Promise.resolve().then(f), async (f) => { await 0; f(); await 0; f(); },"
    "  (f, id) => setImmediate(() => { f(); throw id; }), (f, id) => Promise.reject({ id }),"
    "  () => clearTimeout(timer), () => clearImmediate(immediate)];"
    "function start() {"
    "  const id = ++starts;"
    "  if (id < 300) forms[below(forms.length)](() => {"
    "    step(id, below(100)); for (let more = below(4); more > 0; more--) start(); }, id);"
    "}"
    "for (let i = 0; i < 8; i++) start();"
    "(function beat() { step(0, 200); if (performance.now() < 40) setImmediate(beat); })();";

enum { MOST_STEPS = 4000, SEEDS = 40 };

typedef struct trace {
  int count;
  int order[MOST_STEPS];
} trace;

static int step(eddy_js_invocation *call, void *data) {
  trace *steps = data;
  assert_true(steps->count < MOST_STEPS);
  steps->order[steps->count++] = (int)eddy_js_argument(call, 0).number;
  return eddy_clock_advance(EDDY_US(eddy_js_argument(call, 1).number));
}

static int promised(eddy_js_invocation *call, void *data) {
  return eddy_js_return_promise(call, eddy_resolved(eddy_number(0)), NULL);
}

static trace run_seeded(uint64_t seed, bool sliced) {
  char argument[24];
  (void)snprintf(argument, sizeof argument, "%d", (int)seed);
  eddy_js_options options = {.arguments = (char *[]){argument, NULL},
                             .profile = seed % 4 ? EDDY_JS_NODE : EDDY_JS_NODE10};
  eddy_js *js;
  trace steps = {0};
  assert_ok(eddy_loop_new(&(eddy_loop_options){.virtual_time = true}, &loop));
  assert_ok(eddy_js_new(&options, &js));
  assert_ok(eddy_js_expose(js, "step", step, &steps));
  assert_ok(eddy_js_expose(js, "promised", promised, NULL));
  run_source(js, SEEDED);
  int left = EDDY_WORK_READY;
  while (sliced && left == EDDY_WORK_READY)
    left = eddy_loop_run_for(loop, EDDY_US(random_below(&seed, 3) * random_below(&seed, 200)));
  assert_ok(left);
  assert_int_equal(eddy_js_wait(js), 0);
  eddy_js_free(js);
  assert_ok(eddy_loop_free(loop));
  return steps;
}

static void random_slices_keep_the_order_of_one_run(void **state) {
  int steps = 0;
  for (uint64_t seed = 1; seed <= SEEDS; seed++) {
    trace whole = run_seeded(seed, false), sliced = run_seeded(seed, true);
    if (memcmp(&whole, &sliced, sizeof whole) != 0)
      fail_msg("seed %d: slices changed the order", (int)seed);
    for (int i = 0; i < whole.count; i++)
      steps += whole.order[i] != 0;
  }
  assert_true(steps > 50 * SEEDS);
}

static void endless_microtasks_keep_to_the_budget(void **state) {
  eddy_js *js;
  trace steps = {0};
  assert_ok(eddy_loop_new(&(eddy_loop_options){.virtual_time = true}, &loop));
  assert_ok(eddy_js_new(NULL, &js));
  assert_ok(eddy_js_expose(js, "step", step, &steps));
  run_source(
      js, "setImmediate(step, -1); (async () => { for (let i = 0; ; await 0) step(i++, 70) })()");
  for (int frame = 0; frame < 100; frame++) {
    eddy_time start = eddy_now();
    assert_int_equal(eddy_loop_run_for(loop, EDDY_MS(2)), EDDY_WORK_READY);
    assert_true(eddy_now() - start < EDDY_MS(2) + EDDY_US(70));
  }
  assert_true(steps.count > 100);
  for (int i = 0; i < steps.count; i++)
    assert_int_equal(steps.order[i], i);
  eddy_js_free(js);
  assert_ok(eddy_loop_free(loop));
}

static bool readable_within(int milliseconds) {
  return poll(&(struct pollfd){.fd = eddy_loop_descriptor(loop), .events = POLLIN}, 1,
              milliseconds);
}

static int note_argument(eddy_js_invocation *call, void *data) {
  return note((void *)eddy_js_argument(call, 0).data);
}

static void what_a_script_starts_between_runs_wakes_the_host(void **state) {
  const char *sources[] = {
      "Promise.resolve('ran').then(note)",
      "process.nextTick(note, 'ran')",
      "setTimeout(note, 5, 'ran')",
      "fs.readFile('/proc/self/status', () => note('ran'))",
      ("const server = net.createServer((peer) => peer.end('ran')).listen(0, '127.0.0.1', () =>"
       "  net.connect(server.address()).on('data', (text) => server.close(note(text))))"),
  };
  eddy_js *js;
  assert_ok(eddy_js_new(NULL, &js));
  assert_ok(eddy_js_expose(js, "note", note_argument, NULL));
  for (size_t i = 0; i < COUNT(sources); i++) {
    assert_int_equal(eddy_loop_run_for(loop, EDDY_FOREVER), EDDY_WORK_NONE);
    assert_false(readable_within(10));
    run_source(js, sources[i]);
    do
      assert_true(readable_within(60000));
    while (eddy_loop_run_for(loop, EDDY_MS(2)) > 0);
    assert_notes("ran");
  }
  eddy_js_free(js);
}

static int wait_long(eddy_js_invocation *call, void *data) {
  return eddy_js_return_promise(call, EDDY_PROMISE(eddy_sleep_cb, EDDY_SECONDS(1000)), NULL);
}

/* Under ASan, the leak checker judges this one too. */
static void a_thousand_runtimes_end_with_work_pending(void **state) {
  static const char BUSY[] =
      "setInterval(() => {}, 1); waitLong();"
      "(function read() { require('fs').readFile('/proc/self/status', read) })();";
  static const char CONNECTED[] =
      "const server = net.createServer((peer) => peer.pipe(peer)).listen(0, '127.0.0.1', () => {"
      "  const client = net.connect(server.address()); client.pipe(client).write('round'); })";
  int descriptors = 0;
  for (int round = 0; round < 1000; round++) {
    eddy_js *js;
    assert_ok(eddy_js_new(NULL, &js));
    assert_ok(eddy_js_expose(js, "waitLong", wait_long, NULL));
    run_source(js, BUSY);
    bool connected = round % 21 == 0;
    if (connected)
      run_source(js, CONNECTED);
    eddy_promise_release(eddy_js_call(js, "waitLong", NULL, 0));
    for (int callbacks = round % (connected ? 100 : 10); callbacks > 0; callbacks--)
      assert_true(eddy_loop_run_for(loop, 0) > 0);
    eddy_js_free(js);
    if (round % 100 == 99) {
      assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
      descriptors = descriptors ?: count_descriptors();
      assert_descriptors_fall_to(descriptors);
    }
  }
}

#define LOOP_TEST(test) cmocka_unit_test_setup_teardown(test, open_loop, close_loop)

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_slices_keep_the_order_of_one_run),
      cmocka_unit_test(endless_microtasks_keep_to_the_budget),
      LOOP_TEST(what_a_script_starts_between_runs_wakes_the_host),
      LOOP_TEST(a_thousand_runtimes_end_with_work_pending),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

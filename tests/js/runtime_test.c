/* The host as a library. THREADED */
#include "support.h"

#include <eddy/js.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

static eddy_js *start(const eddy_js_options *options, const char *source) {
  eddy_js *js = NULL;
  assert_ok(eddy_js_new(options, &js));
  eddy_js_run_source(js, "test", source, strlen(source));
  return js;
}

static int status_of(const eddy_js_options *options, const char *source) {
  eddy_js *js = start(options, source);
  int status = eddy_js_wait(js);
  eddy_js_free(js);
  return status;
}

static int open_loop(void **state) { return eddy_loop_new(NULL, (eddy_loop **)state); }
static int close_loop(void **state) { return eddy_loop_free(*state); }

static void exit_ends_the_script_and_not_the_host(void **state) {
  assert_int_equal(status_of(NULL, "setInterval(() => {}, 1); process.exit(3)"), 3);
  assert_int_equal(status_of(NULL, "try { process.exit(4) } catch { process.exit(5) }"), 4);
  assert_int_equal(status_of(NULL, "(async () => process.exit(6))(); for (;;);"), 6);
  assert_int_equal(status_of(NULL, "setTimeout(() => { process.exitCode = 7 })"), 7);
}

static void a_script_has_no_effects_after_exit(void **state) {
  mode_t before = umask(S_IWOTH);
  assert_int_equal(status_of(NULL, "const { umask } = process; umask(0o2);"
                                   "(async () => process.exit())(); umask(0o77)"),
                   0);
  assert_int_equal(umask(before), S_IWOTH);
}

static void a_loop_has_one_runtime_at_a_time(void **state) {
  eddy_js *first = start(NULL, ""), *second;
  assert_int_equal(eddy_js_new(NULL, &second), -EBUSY);
  eddy_js_free(first);
  assert_int_equal(status_of(NULL, "process.exitCode = 2"), 2);
}

static void arguments_reach_the_script(void **state) {
  eddy_js_options options = {.arguments = (char *[]){"40", "2", NULL}};
  assert_int_equal(status_of(&options, "process.exit(+process.argv[1] + +process.argv[2])"), 42);
}

/* The leak checker judges this one. */
static void freeing_cancels_pending_work(void **state) {
  static const char BUSY[] =
      "const store = new (require('async_hooks').AsyncLocalStorage)();"
      "require('vm').runInNewContext('var kept = () => {}', globalThis.realm = {});"
      "process.on('SIGUSR2', () => {});"
      "const queue = new (require('eddy:queue').Queue)((key) => key || new Promise(() => {}));"
      "queue.add('kept'); queue.add('', {}); queue.push('waiting');"
      "const fs = require('fs'), { Worker } = require('worker_threads'), pair = new MessageChannel;"
      "fs.watch('/'); globalThis.folder = fs.opendirSync('/'); fs.promises.open('/dev/null');"
      "require('child_process').spawn('true', { stdio: 'ignore' });"
      "pair.port1.postMessage(new SharedArrayBuffer(8));"
      "new BroadcastChannel('a'); new BroadcastChannel('a').postMessage(new SharedArrayBuffer(8));"
      "Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 0);"
      "new Worker('for (;;);', { eval: true, workerData: pair.port2, transferList: [pair.port2] });"
      "const server = require('http').createServer(() => {}).listen(0, '127.0.0.1', () => {"
      "  const to = server.address(), SNICallback = () => {}, tls = require('tls');"
      "  require('http').get({ host: to.address, port: to.port });"
      "  const raw = require('net').connect(to.port, to.address);"
      "  new tls.TLSSocket(raw, { isServer: true, SNICallback });"
      "  fetch(`http://${to.address}:${to.port}/`);"
      "  require('dgram').createSocket('udp4').bind(0, to.address);"
      "});"
      "store.run({}, async function again() {"
      "  +setInterval(() => {}, 1); setTimeout(() => {}, 1e6).unref(); setImmediate(again);"
      "  require('fs').readFile('/proc/self/status', () => {}); process.nextTick(() => {});"
      "  import('node:events'); Promise.reject().catch(() => {}); await new Promise(() => {});"
      "});";
  int descriptors = 0;
  /* The longest run is first, as it opens what the loop then keeps, such as fetch's client. */
  for (int turns = 9; turns >= 0; turns--) {
    eddy_js *js = start(NULL, BUSY);
    for (int i = 0; i < turns; i++)
      assert_int_equal(eddy_loop_run(*state, EDDY_RUN_ONCE), 1);
    eddy_js_free(js);
    assert_int_equal(eddy_loop_run(*state, EDDY_RUN_UNTIL_DONE), 0);
    descriptors = descriptors ?: count_descriptors();
  }
  assert_descriptors_fall_to(descriptors);
}

static int run_script(void *source) {
  eddy_js *const *js = eddy_local_get(run_script).pointer;
  eddy_js_run_source(*js, "test", source, strlen(source));
  return 0;
}

static void c_and_script_microtasks_share_one_queue(void **state) {
  eddy_js *js = start(NULL, "var order = ''; queueMicrotask(() => order += 1)");
  assert_ok(eddy_local_set(run_script, eddy_pointer(&js, NULL)));
  assert_ok(eddy_microtask(run_script, "order += 2"));
  run_script("queueMicrotask(() => process.exit(order + 3))");
  assert_int_equal(eddy_js_wait(js), 123);
  eddy_js_free(js);
}

static void *run_on_thread(void *status) {
  eddy_loop *loop;
  if (eddy_loop_new(NULL, &loop) == 0) {
    *(int *)status = status_of(NULL, "setTimeout(() => setImmediate(() => process.exit(8)))");
    eddy_loop_free(loop);
  }
  return NULL;
}

static void each_thread_can_have_a_runtime(void **state) {
  pthread_t threads[3];
  int statuses[COUNT(threads)] = {0};
  for (size_t i = 0; i < COUNT(threads); i++)
    assert_int_equal(pthread_create(&threads[i], NULL, run_on_thread, &statuses[i]), 0);
  for (size_t i = 0; i < COUNT(threads); i++) {
    pthread_join(threads[i], NULL);
    assert_int_equal(statuses[i], 8);
  }
}

#define LOOP_TEST(test) cmocka_unit_test_setup_teardown(test, open_loop, close_loop)

int main(void) {
  const struct CMUnitTest tests[] = {
      LOOP_TEST(exit_ends_the_script_and_not_the_host),
      LOOP_TEST(a_script_has_no_effects_after_exit),
      LOOP_TEST(a_loop_has_one_runtime_at_a_time),
      LOOP_TEST(arguments_reach_the_script),
      LOOP_TEST(freeing_cancels_pending_work),
      LOOP_TEST(c_and_script_microtasks_share_one_queue),
      cmocka_unit_test(each_thread_can_have_a_runtime),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

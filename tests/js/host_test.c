/* Calls between a host and its scripts, and the limits on those. */
#include "support.h"

#include <eddy/js_host.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static eddy_loop *loop;
static eddy_js *js;
static int exit_status, verdict;
static eddy_error *uncaught;

static void on_exit_status(int status, void *data) { exit_status = status; }

static int on_uncaught(eddy_error *error, void *data) {
  eddy_error_release(uncaught);
  uncaught = eddy_error_retain(error);
  return verdict;
}

static int note_argument(eddy_js_invocation *call, void *data) {
  return note((void *)eddy_js_argument(call, 0).data);
}

static void create(eddy_js_options options) {
  options.on_exit = on_exit_status;
  options.on_uncaught = on_uncaught;
  exit_status = -1;
  assert_ok(eddy_js_new(&options, &js));
  assert_ok(eddy_js_expose(js, "note", note_argument, NULL));
}

static void run(const char *source) {
  eddy_js_run_source(js, "test", source, strlen(source));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
}

static void recreate(eddy_js_options options) {
  eddy_js_free(js);
  create(options);
}

static int set_up(void **state) {
  assert_ok(eddy_loop_new(NULL, &loop));
  create((eddy_js_options){0});
  verdict = 0;
  return 0;
}

static int tear_down(void **state) {
  bool unexpected = uncaught;
  if (unexpected)
    eddy_error_print(uncaught, stderr);
  eddy_error_release(uncaught);
  uncaught = NULL;
  eddy_js_free(js);
  return eddy_loop_free(loop) || unexpected;
}

static void assert_error(eddy_error *error, int code, const char *part) {
  assert_non_null(error);
  assert_int_equal(eddy_error_code(error), code);
  if (!strstr(eddy_error_message(error), part))
    fail_msg("\"%s\" is not in: %s", part, eddy_error_message(error));
  eddy_error_release(error);
}

static void assert_uncaught(int code, const char *part) {
  eddy_error *error = uncaught;
  uncaught = NULL;
  assert_error(error, code, part);
}

static void run_as_task(eddy_fn *body) {
  assert_ok(eddy_task_start(NULL, body, NULL, NULL, NULL));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
}

/* --- From JavaScript to C --- */

static int echo(eddy_js_invocation *call, void *data) {
  return eddy_js_return(call, eddy_js_argument(call, 0));
}

static void values_cross_both_ways(void **state) {
  assert_ok(eddy_js_expose(js, "host.deep.echo", echo, NULL));
  run("const assert = require('assert'), { echo } = host.deep;"
      "const same = [undefined, null, true, false, -0, NaN, 1.5, '', 'a\\0é😀', [1, { a: '\"' }]];"
      "for (const value of same) assert.deepStrictEqual(echo(value), value);"
      "const bytes = Uint8Array.of(0, 1, 255);"
      "for (const value of [bytes, bytes.buffer, new DataView(bytes.buffer)])"
      "  assert.deepStrictEqual(echo(value), Buffer.from(bytes));"
      "assert.deepStrictEqual(echo(bytes.subarray(3)), Buffer.alloc(0));"
      "const circle = []; circle.push(circle);"
      "for (const value of [() => {}, Symbol(), 1n, circle])"
      "  assert.throws(() => echo('first', value), TypeError);"
      "assert.strictEqual(echo(), undefined); note(echo.name)");
  assert_notes("echo");
}

static int refuse(eddy_js_invocation *call, void *data) {
  eddy_js_return(call, eddy_js_string("unused"));
  return eddy_fail(-ERANGE, "%zu is too many", eddy_js_argument_count(call));
}

static int broken_json(eddy_js_invocation *call, void *data) {
  return eddy_js_return(call, eddy_js_json("{"));
}

static void a_failure_is_thrown(void **state) {
  assert_ok(eddy_js_expose(js, "refuse", refuse, NULL));
  assert_ok(eddy_js_expose(js, "broken", broken_json, NULL));
  run("try { refuse(1, 2) } catch (e) { note(`${e.code}: ${e.message}`) }"
      "try { broken() } catch (e) { note(e.name) }");
  assert_notes("ERANGE: 2 is too many SyntaxError");
}

static void a_name_that_cannot_be_set_is_refused(void **state) {
  const char *names[] = {"", "a..b", "undefined", "NaN.x"};
  for (size_t i = 0; i < COUNT(names); i++)
    assert_int_equal(eddy_js_expose(js, names[i], echo, NULL), -EINVAL);
}

static int look_up(eddy_value *result, void *found) {
  EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  if (!found)
    return eddy_fail(-ENOENT, "no such player");
  *result = eddy_pointer(strdup("Ada"), free);
  return 0;
}

static eddy_js_value as_text(eddy_value value) { return eddy_js_string(value.pointer); }

static int find_player(eddy_js_invocation *call, void *data) {
  void *found = eddy_js_argument(call, 0).number != 0 ? &js : NULL;
  return eddy_js_return_promise(call, eddy_async(look_up, found), as_text);
}

static int seven(eddy_js_invocation *call, void *data) {
  return eddy_js_return_promise(call, eddy_resolved(eddy_number(7)), NULL);
}

static eddy_js_value as_bytes(eddy_value value) {
  const eddy_contents *contents = value.pointer;
  return eddy_js_bytes(contents->data, contents->size);
}

static int load(eddy_js_invocation *call, void *data) {
  const char *path = eddy_js_argument(call, 0).data;
  return eddy_js_return_promise(call, EDDY_PROMISE(eddy_read_file_cb, path), as_bytes);
}

static void a_script_awaits_an_operation(void **state) {
  assert_ok(eddy_js_expose(js, "load", load, NULL));
  run("load('/proc/self/status').then((bytes) => note(bytes.toString('utf8', 0, 4)))");
  run("load().catch((error) => note(error.code))");
  assert_notes("Name ENOENT");
}

static void a_script_awaits_a_c_promise(void **state) {
  assert_ok(eddy_js_expose(js, "find", find_player, NULL));
  assert_ok(eddy_js_expose(js, "seven", seven, NULL));
  run("(async () => { note(await find(true)); note(`${await seven()}`);"
      "  await find(false).catch((e) => note(`${e.code}: ${e.message}`)); })()");
  assert_notes("Ada 7 ENOENT: no such player");
}

/* --- From C to JavaScript --- */

static int call_and_await(void *data) {
  char name[] = "Ada";
  eddy_js_value arguments[] = {eddy_js_string(name), eddy_js_json("{\"score\":2}")};
  eddy_promise *greeting = eddy_js_call(js, "game.greet", arguments, COUNT(arguments));
  name[0] = '?';
  eddy_value result;
  assert_ok(eddy_await(greeting, &result));
  const eddy_js_value *text = result.pointer;
  assert_int_equal(text->type, EDDY_JS_STRING);
  note((void *)text->data);
  eddy_value_drop(result);
  assert_int_equal(eddy_js_expose(js, "late", echo, NULL), -EPERM);
  return 0;
}

static void a_task_awaits_a_script(void **state) {
  run("var game = { word: 'hello', async greet(name, { score }) {"
      "  await require('timers/promises').setTimeout(1); return `${this.word} ${name} ${score}` "
      "}}");
  run_as_task(call_and_await);
  assert_notes("hello Ada 2");
}

static void assert_call_fails(const char *name, eddy_js_value argument, int code,
                              const char *part) {
  int status = eddy_await(eddy_js_call(js, name, &argument, 1), NULL);
  assert_true(status < 0);
  assert_error(eddy_error_take(status), code, part);
}

static int call_what_fails(void *data) {
  eddy_js_value none = {.type = EDDY_JS_UNDEFINED};
  assert_call_fails("no.such", none, -ENOEXEC, "no.such is not a function");
  assert_call_fails("fail", none, -ENOEXEC, "Error: bad\n    at fail");
  assert_call_fails("fail", eddy_js_json("["), -ENOEXEC, "SyntaxError");
  assert_call_fails("Promise.reject", eddy_js_json("{\"a\":1}"), -ENOEXEC, "{ a: 1 }");
  assert_call_fails("fs.promises.stat", eddy_js_string(""), -ENOENT, "ENOENT");
  assert_call_fails("Symbol", none, -ENOEXEC, "symbol cannot be passed");
  assert_call_fails("never", none, -ECANCELED, "");
  assert_call_fails("process.exit", eddy_js_number(3), -ECANCELED, "");
  assert_call_fails("fail", none, -ECANCELED, "");
  return note("done");
}

static void a_call_that_fails_rejects(void **state) {
  run("function fail() { throw new Error('bad') } function never() { return new Promise(() => {}) "
      "}");
  run_as_task(call_what_fails);
  assert_notes("done");
  assert_int_equal(exit_status, 3);
}

static void calls_run_in_order_with_microtasks_between(void **state) {
  run("function step(name) { note(name); queueMicrotask(() => note('.')) }");
  eddy_js_value names[] = {eddy_js_string("a"), eddy_js_string("b")};
  for (size_t i = 0; i < COUNT(names); i++)
    eddy_promise_release(eddy_js_call(js, "step", &names[i], 1));
  run("");
  assert_notes("a . b .");
}

/* --- Failures and limits --- */

static void the_host_decides_about_uncaught_errors(void **state) {
  run("setTimeout(() => { throw new Error('first') }); setTimeout(note, 2, 'alive')");
  assert_uncaught(-ENOEXEC, "Error: first");
  run("Promise.reject(new TypeError('second'))");
  assert_uncaught(-ENOEXEC, "TypeError: second");
  run("process.once('uncaughtException', () => note('own')); throw 0");
  assert_null(uncaught);
  assert_notes("alive own");
  assert_int_equal(exit_status, -1);
  verdict = -ENOEXEC;
  run("setInterval(() => { throw 'expected by the test' })");
  assert_uncaught(-ENOEXEC, "expected by the test");
  assert_int_equal(exit_status, 1);
}

static void a_page_reports_to_the_host_too(void **state) {
  recreate((eddy_js_options){.profile = EDDY_JS_BROWSER});
  run("setTimeout(() => { throw new Error('in a page') })");
  assert_uncaught(-ENOEXEC, "in a page");
}

static void a_callback_that_takes_too_long_ends_the_script(void **state) {
  const char *sources[] = {
      "for (;;) try { for (;;); } catch {}",
      "setInterval(() => { for (;;); })",
      "(async () => { await 0; for (;;) (async () => { for (;;); })(); })()",
      "setImmediate(() => { for (;;) new Promise(() => { for (;;); }); })",
      "/(a+)+$/.test('a'.repeat(60) + '!')",
  };
  for (size_t i = 0; i < COUNT(sources); i++) {
    recreate((eddy_js_options){.time_limit = EDDY_MS(50)});
    run(sources[i]);
    assert_uncaught(-ETIMEDOUT, "the limit of 50 ms");
    assert_int_equal(exit_status, 1);
  }
}

/* The jumps in the loop decide where in it the engine's interrupts fall. */
static void no_loop_falls_between_the_interrupts(void **state) {
  for (int i = 0; i < 16; i++) {
    char source[160];
    snprintf(source, sizeof source,
             "for (let i = 0; ; ) { (async () => { for (;;); })(); for (i = %d; i--; ); }", i);
    recreate((eddy_js_options){.time_limit = EDDY_MS(50)});
    run(source);
    assert_uncaught(-ETIMEDOUT, "the limit of 50 ms");
  }
}

static void the_time_limit_is_for_each_callback(void **state) {
  recreate((eddy_js_options){.time_limit = EDDY_MS(700)});
  run("(async () => { for (const end = Date.now() + 800; Date.now() < end; ) await 0;"
      "  try { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) }"
      "  catch { note('done') } })()");
  assert_notes("done");
}

static void a_full_heap_ends_the_script(void **state) {
  recreate((eddy_js_options){.memory_limit = 8 << 20});
  run("setInterval(() => {}, 1); for (let list; ; ) list = { list }");
  assert_uncaught(-ENOMEM, "out of memory");
  assert_int_equal(exit_status, 1);
}

static int reload(eddy_js_invocation *call, void *data) {
  recreate((eddy_js_options){0});
  return 0;
}

static int reload_after(eddy_error *error, void *data) { return reload(NULL, NULL); }

static void a_runtime_can_be_replaced_from_its_own_callbacks(void **state) {
  assert_ok(eddy_js_expose(js, "reload", reload, NULL));
  run("setInterval(note, 1, 'old'); (async () => reload())(); note('old')");
  run("note('new')");
  eddy_js_free(js);
  assert_ok(eddy_js_new(&(eddy_js_options){.on_uncaught = reload_after}, &js));
  run("setInterval(() => { throw 0 })");
  run("note('newer')");
  assert_notes("new newer");
}

static int call_the_successor(void *data) {
  eddy_js_value word = eddy_js_string("called");
  return eddy_await(eddy_js_call(js, "note", &word, 1), NULL);
}

static void assert_successor_works(void) {
  run("fs.promises.stat('/').then(() => note('awaited'))");
  run_as_task(call_the_successor);
  assert_notes("awaited called");
}

static void reload_on_exit(int status, void *data) { reload(NULL, NULL); }

static void a_successor_does_not_end_with_its_maker(void **state) {
  assert_ok(eddy_js_expose(js, "reload", reload, NULL));
  run("setTimeout(reload)");
  assert_successor_works();
  eddy_js_free(js);
  assert_ok(eddy_js_new(&(eddy_js_options){.on_exit = reload_on_exit}, &js));
  run("setTimeout(process.exit)");
  assert_successor_works();
}

static void a_wait_ends_when_its_runtime_is_freed(void **state) {
  assert_ok(eddy_js_expose(js, "reload", reload, NULL));
  eddy_id other = eddy_sleep_cb(EDDY_SECONDS(1000), NULL, NULL);
  assert_ok(other);
  const char source[] = "setTimeout(reload)";
  assert_ok(eddy_js_run_source(js, "test", source, strlen(source)));
  assert_int_equal(eddy_js_wait(js), -ECANCELED);
  eddy_cancel(other);
}

static int note_later(void *word) {
  EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  return note(word);
}

static int log_failure(eddy_error *error, void *data) {
  return eddy_task_start(NULL, note_later, "logged", NULL, NULL) < 0 ? -ENOMEM : 0;
}

static void log_exit(int status, void *data) {
  assert_ok(eddy_task_start(NULL, note_later, "ended", NULL, NULL));
}

static void what_a_hook_starts_outlasts_the_script(void **state) {
  eddy_js_free(js);
  eddy_js_options options = {
      .on_uncaught = log_failure, .on_exit = log_exit, .time_limit = EDDY_MS(1)};
  assert_ok(eddy_js_new(&options, &js));
  run("for (;;);");
  assert_notes("logged ended");
}

static int run_scripts(void *data) {
  eddy_js *other;
  assert_int_equal(eddy_js_new(NULL, &other), -EPERM);
  assert_int_equal(eddy_js_run_source(js, "test", "note('ran')", 11), -EPERM);
  assert_int_equal(eddy_js_run_file(js, "missing.js"), -EPERM);
  return note("refused");
}

static void a_task_cannot_run_a_script(void **state) {
  run_as_task(run_scripts);
  assert_notes("refused");
}

static void a_broken_pipe_does_not_end_the_host(void **state) {
  int ends[2], saved = dup(STDOUT_FILENO);
  assert_ok(pipe(ends));
  close(ends[0]);
  (void)signal(SIGPIPE, SIG_DFL);
  recreate((eddy_js_options){0});
  (void)fflush(stdout);
  dup2(ends[1], STDOUT_FILENO);
  run("console.log('lost');"
      "for (const write of [fs.writeSync, fs.writeFileSync])"
      "  try { write(1, 'lost') } catch (error) { note(error.code) }"
      "process.stdout.on('error', (error) => {"
      "  note(error.code); fs.write(1, 'lost', (error) => note(error.code)) }).write('lost')");
  dup2(saved, STDOUT_FILENO);
  close(saved);
  close(ends[1]);
  assert_notes("EPIPE EPIPE EPIPE EPIPE");
}

static void fork_does_not_start_the_host_again(void **state) {
  run("child_process.fork('child.js')");
  assert_uncaught(-ENOEXEC, "fork() needs options.execPath");
}

#define HOST_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void *count_bytes(void *data) {
  char bytes[4096];
  size_t total = 0;
  for (ssize_t count; (count = read(*(int *)data, bytes, sizeof bytes)) > 0;)
    total += (size_t)count;
  return (void *)total;
}

typedef struct unread_output {
  int reader, saved_stdout;
} unread_output;

/* Runs `source` with standard output on a pipe that nobody reads yet. */
static unread_output print_unread(const char *source) {
  int ends[2], saved = dup(STDOUT_FILENO);
  assert_ok(pipe(ends));
  fflush(stdout);
  dup2(ends[1], STDOUT_FILENO);
  close(ends[1]);
  eddy_js_run_source(js, "test", source, strlen(source));
  return (unread_output){ends[0], saved};
}

/* Frees the runtime and restores standard output. Returns how many bytes the pipe got. */
static size_t free_and_count(unread_output output) {
  pthread_t reader;
  void *total;
  pthread_create(&reader, NULL, count_bytes, &output.reader);
  eddy_js_free(js);
  js = NULL;
  dup2(output.saved_stdout, STDOUT_FILENO);
  pthread_join(reader, &total);
  assert_ok(close(output.saved_stdout) | close(output.reader));
  return (size_t)total;
}

static void freeing_a_runtime_waits_for_its_queued_output(void **state) {
  assert_int_equal(free_and_count(print_unread("console.log('x'.repeat(3e6))")), 3000001);
}

/* With a runtime of its own, and while its script could still run. */
static void print_and_exit(int fd) {
  const char source[] = "console.log('y'.repeat(2e6))";
  eddy_loop *own_loop;
  eddy_js *own;
  if (dup2(fd, STDOUT_FILENO) < 0 || eddy_loop_new(NULL, &own_loop) < 0 ||
      eddy_js_new(NULL, &own) < 0)
    _exit(EXIT_FAILURE);
  eddy_js_run_source(own, "test", source, strlen(source));
  exit(EXIT_SUCCESS);
}

static void a_forked_host_that_exits_writes_its_own_queued_output_only(void **state) {
  int theirs[2];
  assert_ok(pipe(theirs));
  unread_output ours = print_unread("console.log('x'.repeat(1e6))");
  await_sleeping_threads();
  pid_t child = fork();
  if (child == 0)
    print_and_exit(theirs[1]);
  close(theirs[1]);
  size_t childs_total = (size_t)count_bytes(&theirs[0]);
  waitpid(child, NULL, 0);
  assert_int_equal(free_and_count(ours), 1000001);
  assert_int_equal(childs_total, 2000001);
  assert_ok(close(theirs[0]));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      HOST_TEST(values_cross_both_ways),
      HOST_TEST(a_failure_is_thrown),
      HOST_TEST(a_name_that_cannot_be_set_is_refused),
      HOST_TEST(a_script_awaits_a_c_promise),
      HOST_TEST(a_script_awaits_an_operation),
      HOST_TEST(a_task_awaits_a_script),
      HOST_TEST(a_call_that_fails_rejects),
      HOST_TEST(calls_run_in_order_with_microtasks_between),
      HOST_TEST(the_host_decides_about_uncaught_errors),
      HOST_TEST(a_page_reports_to_the_host_too),
      HOST_TEST(a_callback_that_takes_too_long_ends_the_script),
      HOST_TEST(no_loop_falls_between_the_interrupts),
      HOST_TEST(the_time_limit_is_for_each_callback),
      HOST_TEST(a_full_heap_ends_the_script),
      HOST_TEST(a_runtime_can_be_replaced_from_its_own_callbacks),
      HOST_TEST(a_successor_does_not_end_with_its_maker),
      HOST_TEST(a_wait_ends_when_its_runtime_is_freed),
      HOST_TEST(what_a_hook_starts_outlasts_the_script),
      HOST_TEST(a_task_cannot_run_a_script),
      HOST_TEST(a_broken_pipe_does_not_end_the_host),
      HOST_TEST(freeing_a_runtime_waits_for_its_queued_output),
      HOST_TEST(a_forked_host_that_exits_writes_its_own_queued_output_only),
      HOST_TEST(fork_does_not_start_the_host_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Faults under the JavaScript host. A script must give its result, or fail with the fault. */
#include "faults.h"

#include <eddy/js_host.h>
#include <eddy/task.h>
#include <string.h>

static bool finished;

static int note_uncaught(eddy_error *error, void *data) {
  /* As on Node, a module that cannot be looked at is missing. */
  if (strstr(eddy_error_message(error), "Cannot find module"))
    note_result(-ENOENT);
  note_failure(error, data);
  return eddy_error_code(error);
}

/* The script's expect(result, expected). */
static int expect_equal(eddy_js_invocation *call, void *data) {
  eddy_js_value result = eddy_js_argument(call, 0), expected = eddy_js_argument(call, 1);
  if (strcmp(result.data, expected.data) != 0)
    reject_run("wrong result: %s", result.data);
  finished = true;
  return 0;
}

static int wait_a_moment(eddy_js_invocation *call, void *data) {
  return eddy_js_return_promise(call, EDDY_PROMISE(eddy_sleep_cb, EDDY_US(10)), NULL);
}

static int run_source(eddy_js *js, const char *source, const char *entry) {
  finished = false;
  EDDY_TRY(eddy_js_expose(js, "expect", expect_equal, NULL));
  EDDY_TRY(eddy_js_expose(js, "host.wait", wait_a_moment, NULL));
  EDDY_TRY(eddy_js_run_source(js, "scenario", source, strlen(source)));
  if (entry) {
    eddy_js_value arguments[] = {eddy_js_string("text"), eddy_js_json("{\"list\":[1,2]}")};
    eddy_promise *called = eddy_js_call(js, entry, arguments, COUNT(arguments));
    if (!called)
      return -ENOMEM;
    eddy_promise_release(called);
  }
  int status = eddy_js_wait(js);
  EDDY_TRY(status);
  return finished && status == 0 ? 0 : eddy_fail(-ENOEXEC, "the script has ended with %d", status);
}

static int run_script(const char *source, const char *entry) {
  eddy_loop *loop;
  eddy_js *js;
  EDDY_TRY(eddy_loop_new(&noting_loop, &loop));
  if (note_result(eddy_js_new(&(eddy_js_options){.on_uncaught = note_uncaught}, &js)) == 0) {
    note_result(run_source(js, source, entry));
    eddy_js_free(js);
  }
  return eddy_loop_free(loop);
}

#define SOURCE(...) #__VA_ARGS__

// clang-format off
static int embedding(void) {
  return run_script(SOURCE(
    globalThis.update = async (text, { list }) => {
      await host.wait();
      await new Promise((resolve) => setTimeout(resolve, 0));
      await new Promise((resolve) => setImmediate(() => process.nextTick(resolve)));
      expect(text + list.join(), "text1,2");
    };
  ), "update");
}

static int files(void) {
  return run_script(SOURCE(
    const fs = require("fs");
    fs.writeFileSync("module.js", "exports.text = 'kept'");
    const { text } = require("./module.js");
    fs.promises.writeFile("text", text).then(() => fs.promises.readFile("text", "utf8"))
      .then((read) => expect(read, "kept"));
  ), NULL);
}

static int sockets(void) {
  return run_script(SOURCE(
    const net = require("net");
    const server = net.createServer((peer) => peer.pipe(peer)).listen(0, "127.0.0.1", () => {
      let text = "";
      net.connect(server.address().port, "127.0.0.1").end("echoed")
        .on("data", (part) => text += part)
        .on("end", () => server.close(() => expect(text, "echoed")));
    });
  ), NULL);
}

static int children(void) {
  return run_script(SOURCE(
    require("child_process").execFile("/bin/echo", ["said"], (error, text) => {
      if (error)
        throw error;
      expect(text.trim(), "said");
    });
  ), NULL);
}

static int workers(void) {
  return run_script(SOURCE(
    const { Worker } = require("worker_threads");
    const source = "require('worker_threads').parentPort.postMessage({ text: 'sent' })";
    new Worker(source, { eval: true }).on("message", ({ text }) => expect(text, "sent"));
  ), NULL);
}
// clang-format on

int main(int argc, char **argv) {
  static const scenario scenarios[] = {
      {"embedding", .run = embedding, .most_runs = 100},
      {"files", .run = files, .consequences = {ENOENT}, .most_runs = 60},
      {"sockets", .run = sockets, .consequences = {ECONNRESET, EPIPE}, .most_runs = 60},
      {"children", .run = children, .lets_children_go = true, .most_runs = 60},
      {"workers", .run = workers, .most_runs = 60},
  };
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}

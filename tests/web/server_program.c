/* A server for scripts to test. The arguments are options, such as max_streams=2, with times in
 * milliseconds. It prints its address, and then a line for all that happens. SIGTERM stops it.
 *
 * A request's path lists the steps that its handler takes, as in /read/begin=5/write=5. */
#include "contexts.h"

#include <eddy/http.h>
#include <eddy/inspect.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static char filler[4 * 1024 * 1024];
static eddy_event *gate;

static int status_code(const eddy_http_request *request) {
  return (int)strtol(eddy_http_header(request, "X-Status") ?: "200", NULL, 10);
}

static int answer(eddy_http_request *request, const char *text) {
  return eddy_http_respond(request, status_code(request), text, strlen(text));
}

/* Answers with the head as the handler sees it. */
static int tell(eddy_http_request *request) {
  const eddy_http_message *message = eddy_http_request_message(request);
  char text[2000];
  int size =
      snprintf(text, sizeof text, "%s %s %s %lld\n", message->method, eddy_http_path(request),
               eddy_http_query(request), (long long)message->length);
  for (size_t i = 0; i < message->headers.count && size < (int)sizeof text; i++)
    size += snprintf(text + size, sizeof text - size, "%s: %s\n", message->headers.items[i].name,
                     message->headers.items[i].value);
  return answer(request, text);
}

static int echo(eddy_http_request *request) {
  EDDY_TRY(eddy_http_begin(request, 200, EDDY_HTTP_UNKNOWN_LENGTH));
  char part[10000];
  for (ssize_t size; (size = eddy_http_read(request, part, sizeof part));)
    EDDY_TRY(size < 0 ? size : eddy_http_write(request, part, size));
  const char *sum = eddy_http_find(eddy_http_request_message(request)->trailers, "Sum");
  return sum ? eddy_http_add_trailer(request, "Sum", sum) : 0;
}

static int write_filler(eddy_http_request *request, size_t size) {
  for (size_t done = 0; done < size; done += sizeof filler)
    EDDY_TRY(eddy_http_write(request, filler, MIN(size - done, sizeof filler)));
  return 0;
}

static int close_after_writing(int error, eddy_value unused, void *stream) {
  eddy_stream_release(stream);
  return 0;
}

/* Answers with what comes out of another stream. */
static int relay(eddy_http_request *request, size_t size) {
  EDDY_AUTO eddy_stream *reader = NULL;
  eddy_stream *writer;
  EDDY_TRY(eddy_socket_pair(&reader, &writer));
  EDDY_TRY(eddy_write_cb(writer, filler, size, close_after_writing, writer));
  return eddy_http_respond_stream(request, status_code(request), reader);
}

static int count_tasks(eddy_http_request *request) {
  eddy_metrics metrics;
  EDDY_TRY(eddy_metrics_read(&metrics));
  char text[30];
  snprintf(text, sizeof text, "%zu", metrics.tasks);
  return answer(request, text);
}

static int hang(void *data) { return eddy_sleep(EDDY_FOREVER); }

static int64_t take_step(eddy_http_request *request, const char *step, long number) {
  const char *target = eddy_http_request_message(request)->target;
#define STEP(name, call)                                                                           \
  if (strcmp(step, name) == 0)                                                                     \
  return call
  STEP("mark", printf("mark %s\n", target));
  STEP("fail", -ENOENT);
  STEP("hang", hang(NULL));
  STEP("block", usleep(1000 * number));
  STEP("spawn", eddy_spawn(NULL, hang, NULL));
  STEP("gate", eddy_event_wait(gate));
  STEP("open", eddy_event_set(gate));
  STEP("watch", eddy_http_cancel_on_disconnect(request));
  STEP("stop", eddy_http_wait_for_stop(request));
  STEP("read", eddy_http_read_body(request, &(eddy_bytes){0}));
  STEP("byte", eddy_http_read(request, &(char){0}, 1));
  STEP("header", eddy_http_add_header(request, "Filler", filler + sizeof filler - 1 - number));
  STEP("hop", eddy_http_add_header(request, "Keep-Alive", "timeout=5"));
  STEP("close", eddy_http_add_header(request, "Connection", "close"));
  STEP("respond", eddy_http_respond(request, status_code(request), filler, number));
  STEP("begin", eddy_http_begin(request, status_code(request), number));
  STEP("write", write_filler(request, number));
  STEP("trailer", eddy_http_add_trailer(request, "Sum", " 1 "));
  STEP("upgrade", eddy_http_upgrade(request, "other", &(eddy_stream *){0}));
  STEP("stopping", answer(request, eddy_http_stopping(request) ? "yes" : "no"));
  STEP("version", answer(request, eddy_http_request_message(request)->http2 ? "by 2" : "by 1"));
  STEP("tell", tell(request));
  STEP("echo", echo(request));
  STEP("relay", relay(request, number));
  STEP("tasks", count_tasks(request));
  return eddy_http_respond(request, 404, "", 0);
}

static int handle(eddy_http_request *request, void *data) {
  char steps[200], *rest = steps;
  snprintf(steps, sizeof steps, "%s", eddy_http_path(request) + 1);
  int status = 0;
  for (char *number; status == 0 && (number = strsep(&rest, "/"));) {
    const char *step = strsep(&number, "=");
    int64_t result = take_step(request, step, strtol(number ?: "-1", NULL, 10));
    status = (int)MIN(result, 0);
  }
  printf("return %s %s\n", eddy_http_request_message(request)->target,
         status < 0 ? eddy_code_name(status) : "0");
  return status;
}

static void print_outcome(const eddy_http_request *request, const eddy_http_outcome *outcome,
                          void *data) {
  assert_true(outcome->duration >= 0);
  printf("finish %s %d %llu %s\n", eddy_http_request_message(request)->target, outcome->status,
         (unsigned long long)outcome->bytes, outcome->complete ? "whole" : "cut");
}

static int print_failure(eddy_error *error, void *data) {
  printf("failure %s\n", eddy_code_name(eddy_error_code(error)));
  return 0;
}

static long option(char **arguments, const char *name) {
  for (; *arguments; arguments++)
    if (strncmp(*arguments, name, strlen(name)) == 0)
      return strtol(*arguments + strlen(name) + 1, NULL, 10);
  return 0;
}

static eddy_time grace;

static int stop(void *server) {
  eddy_http_server_stop(server, grace ?: EDDY_FOREVER);
  puts("stopping");
  return 0;
}

static int serve(void *arguments) {
  eddy_tls_options tls = {.context = option(arguments, "tls") ? new_context("server") : NULL};
  eddy_http_options options = {
      .tls = tls.context ? &tls : NULL,
      .max_head_size = option(arguments, "max_head_size"),
      .max_body_size = option(arguments, "max_body_size"),
      .max_connections = option(arguments, "max_connections"),
      .max_streams = option(arguments, "max_streams"),
      .head_timeout = EDDY_MS(option(arguments, "head_timeout")) ?: EDDY_FOREVER,
      .idle_timeout = EDDY_MS(option(arguments, "idle_timeout")) ?: EDDY_FOREVER,
      .transfer_timeout = EDDY_MS(option(arguments, "transfer_timeout")) ?: EDDY_FOREVER,
      .http1_only = option(arguments, "http1_only"),
      .on_error = print_failure,
      .on_finish = print_outcome};
  grace = EDDY_MS(option(arguments, "grace"));
  eddy_http_server *server;
  EDDY_TRY(eddy_event_new(&gate));
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", handle, NULL, &options, &server));
  eddy_tls_context_release(tls.context);
  EDDY_TRY(eddy_unref(eddy_watch_signal(SIGTERM, stop, server)));
  puts(eddy_address_format(eddy_http_server_address(server)).text);
  int status = eddy_http_server_run(server);
  eddy_http_server_free(server);
  eddy_event_free(gate);
  return status;
}

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (size_t i = 0; i < sizeof filler - 1; i++)
    filler[i] = (char)('a' + i % 23);
  return eddy_main(serve, argv + 1);
}

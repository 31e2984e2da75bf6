/* Servers, loops and requests that end at awkward moments. */
#include "site.h"

#define GET(path) "GET " path " HTTP/1.1\r\nHost: a\r\n\r\n"
#define BYTES(text)                                                                                \
  { text, sizeof(text) - 1 }

/* HTTP/2's preface, settings, and a stream with :method, :scheme, :authority and a :path of two
 * bytes. `flags` is "\5" for a whole request, and "\4" if a body follows. */
#define PREFACE "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
#define STREAM(id, flags, path) "\0\0\x09\1" flags "\0\0\0" id "\x82\x86\1\1a\4\2" path

static char block[300 * 1000];
static int entered, finished;

static int behave(eddy_http_request *request, void *data) {
  entered++;
  EDDY_TRY(eddy_http_cancel_on_disconnect(request));
  switch (eddy_http_path(request)[1]) {
  case 'h':
    return eddy_sleep(EDDY_FOREVER);
  case 'r':
    return eddy_http_read_body(request, &(eddy_bytes){0});
  case 'w':
    EDDY_TRY(eddy_http_begin(request, 200, EDDY_HTTP_UNKNOWN_LENGTH));
    for (;;)
      EDDY_TRY(eddy_http_write(request, block, sizeof block));
  default:
    return eddy_http_respond(request, 200, "ok", 2);
  }
}

static void count_finish(const eddy_http_request *request, const eddy_http_outcome *outcome,
                         void *data) {
  finished += *eddy_http_path(request) != '\0';
}

/* Each leaves its connection in another state. */
static eddy_bytes openings[] = {
    BYTES(""),
    BYTES("GET /"),
    BYTES(GET("/")),
    BYTES(GET("/h")),
    BYTES(GET("/w")),
    BYTES("PUT /r HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\n"),
    BYTES("PRI * HT"),
    BYTES(PREFACE STREAM("\1", "\5", "/o")),
    BYTES(PREFACE STREAM("\1", "\5", "/h") STREAM("\3", "\5", "/w") STREAM("\5", "\4", "/r")),
};
enum { REQUESTS = 8 };

static site web;
static eddy_tls_context *server_context, *client_context;
static bool secure;

static int be_client(void *opening) {
  const eddy_bytes *bytes = opening;
  EDDY_AUTO eddy_stream *stream = NULL;
  eddy_tls_options tls = {.context = client_context};
  int status = secure ? eddy_tls_connect(web.address.text, &tls, &stream)
                      : eddy_connect(web.address.text, NULL, &stream);
  if (status == 0 && eddy_write(stream, bytes->data, bytes->size) == 0)
    eddy_sleep(EDDY_FOREVER);
  return 0;
}

static int stay_busy(void *data) { return 0; }

typedef enum { FREE_SERVER, CANCEL_RUN, FREE_LOOP } ending;

/* Ends a server after so many turns of the loop. Returns whether all requests had begun by then. */
static bool end_after(int turns, ending how) {
  eddy_loop *loop;
  assert_ok(eddy_loop_new(NULL, &loop));
  entered = finished = 0;
  eddy_tls_options tls = {.context = server_context};
  open_site(&web, (eddy_http_options){.tls = secure ? &tls : NULL, .on_finish = count_finish},
            behave);
  for (size_t i = 0; i < COUNT(openings); i++)
    assert_ok(eddy_spawn(NULL, be_client, &openings[i]));
  assert_ok(eddy_watch_idle(stay_busy, NULL));
  for (int turn = 0; turn < turns; turn++)
    assert_ok(eddy_loop_run(loop, EDDY_RUN_ONCE));
  bool all_begun = entered == REQUESTS;
  if (how == FREE_SERVER)
    eddy_http_server_free(web.server);
  else if (how == CANCEL_RUN)
    assert_ok(eddy_task_cancel(web.task));
  eddy_task_release(web.task);
  while (how != FREE_LOOP && finished < entered)
    assert_ok(eddy_loop_run(loop, EDDY_RUN_ONCE));
  assert_ok(eddy_loop_free(loop));
  assert_int_equal(finished, entered);
  assert_int_equal(web.failures, 0);
  return all_begun;
}

static void a_server_or_its_loop_can_end_at_any_stage(void **state) {
  server_context = new_context("server");
  client_context = new_context(NULL);
  int descriptors = count_descriptors();
  for (int round = 0; round < 6; round++) {
    secure = round % 2;
    for (int turns = 0, late = 0; late < 3; turns += 1 + turns / 16)
      late += end_after(turns, round / 2);
  }
  assert_int_equal(count_descriptors(), descriptors);
  eddy_tls_context_release(server_context);
  eddy_tls_context_release(client_context);
}

static eddy_stream *open_with(const site *self, eddy_bytes bytes) {
  eddy_stream *client = visit(self, "");
  assert_ok(eddy_write(client, bytes.data, bytes.size));
  return client;
}

static eddy_bytes one_request[] = {BYTES(GET("/")), BYTES(PREFACE STREAM("\1", "\5", "/o"))};

static int free_own_server(eddy_http_request *request, void *data) {
  eddy_http_server_free(((site *)data)->server);
  return eddy_http_stopping(request) ? eddy_sleep(EDDY_FOREVER) : -EINVAL;
}

static void free_at_finish(const eddy_http_request *request, const eddy_http_outcome *outcome,
                           void *data) {
  eddy_http_server_free(((site *)data)->server);
}

TASK_TEST(a_handler_or_an_observer_can_free_its_server) {
  for (int round = 0; round < 4; round++) {
    open_site(&web, (eddy_http_options){.on_finish = round < 2 ? free_at_finish : NULL},
              round < 2 ? behave : free_own_server);
    EDDY_AUTO eddy_stream *client = open_with(&web, one_request[round % 2]);
    assert_ok(eddy_task_join(web.task));
    assert_int_equal(web.failures, 0);
  }
  return 0;
}

static eddy_http_request *kept;

static void assert_stale(eddy_http_request *request) {
  assert_mistake(eddy_http_respond(request, 200, "", 0), "after its handler ended");
  assert_int_equal(eddy_http_read(request, block, 1), -EBADF);
  assert_int_equal(eddy_http_write(request, block, 1), -EBADF);
  assert_int_equal(eddy_http_add_header(request, "A", "b"), -EBADF);
  assert_int_equal(eddy_http_respond_stream(request, 200, NULL), -EBADF);
  assert_int_equal(eddy_http_cancel_on_disconnect(request), -EBADF);
  assert_int_equal(eddy_http_wait_for_stop(request), -EBADF);
  assert_int_equal(eddy_http_wait_for_stop_cb(request, NULL, NULL), -EBADF);
  assert_complains(eddy_http_path(request), "after its handler ended");
}

static int keep_request(eddy_http_request *request, void *data) {
  if (kept)
    assert_stale(kept);
  kept = request;
  return eddy_http_respond(request, 200, "ok", 2);
}

TASK_TEST(a_request_that_is_kept_too_long_is_refused) {
  finished = 0;
  open_site(&web, (eddy_http_options){.on_finish = count_finish}, keep_request);
  for (int round = 0; round < 4; round++) {
    EDDY_AUTO eddy_stream *client = open_with(&web, one_request[round / 2]);
    while (finished <= round)
      assert_ok(eddy_sleep(EDDY_MS(1)));
    assert_stale(kept);
  }
  close_site(&web);
  assert_stale(kept);
  return 0;
}

static eddy_stream *source;

static int respond_at_stop(int error, eddy_value unused, void *request) {
  EDDY_TRY(error);
  EDDY_TRY(eddy_http_respond_stream_cb(request, 200, source, NULL, NULL));
  return 0;
}

static int wait_with_callback(eddy_http_request *request, void *data) {
  entered++;
  EDDY_TRY(eddy_http_wait_for_stop_cb(request, respond_at_stop, request));
  return 0;
}

TASK_TEST(callbacks_can_wait_for_the_stop_and_relay_a_stream) {
  eddy_stream *writer;
  assert_ok(eddy_socket_pair(&source, &writer));
  assert_ok(eddy_write(writer, "bye", 3) ?: eddy_close(writer));
  entered = 0;
  open_site(&web, (eddy_http_options){0}, wait_with_callback);
  eddy_stream *client = visit(&web, GET("/"));
  while (entered == 0)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  eddy_http_server_stop(web.server, EDDY_FOREVER);
  assert_non_null(strstr(read_rest(client), "Connection: close||3|bye|0||"));
  close_site(&web);
  return eddy_close(source);
}

static int relay_source(eddy_http_request *request, void *data) {
  return eddy_http_respond_stream(request, 200, source) == -ECONNRESET ? 0 : -EINVAL;
}

TASK_TEST(a_relayed_stream_that_fails_cuts_the_response_short) {
  eddy_listener *listener;
  eddy_stream *writer;
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  assert_ok(eddy_connect_to(eddy_listener_address(listener), 1, NULL, &source));
  assert_ok(eddy_accept(listener, &writer));
  eddy_listener_close(listener);
  eddy_stream_reset(writer);
  open_site(&web, (eddy_http_options){0}, relay_source);
  assert_non_null(strstr(read_rest(visit(&web, GET("/"))), "ECONNRESET"));
  close_site(&web);
  assert_int_equal(web.last_failure, -ECONNABORTED);
  eddy_stream_release(source);
  return 0;
}

TASK_TEST(a_server_takes_over_a_listener_with_its_waiting_clients) {
  eddy_listener *listener;
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  web.address = eddy_address_format(eddy_listener_address(listener));
  eddy_stream *client = visit(&web, GET("/"));
  eddy_http_options options = {.listener = listener};
  assert_ok(eddy_http_server_new(NULL, behave, NULL, &options, &web.server));
  assert_string_equal(eddy_address_format(eddy_http_server_address(web.server)).text,
                      web.address.text);
  eddy_http_server_stop(web.server, EDDY_FOREVER);
  assert_ok(eddy_http_server_run(web.server));
  assert_non_null(strstr(read_rest(client), "||ok"));
  eddy_http_server_free(web.server);

  assert_ok(eddy_listen("127.0.0.1:0", NULL, &options.listener));
  web.address = eddy_address_format(eddy_listener_address(options.listener));
  options.tls = &(eddy_tls_options){0};
  assert_int_equal(eddy_http_server_new(NULL, behave, NULL, &options, &web.server), -EINVAL);
  assert_int_equal(eddy_connect(web.address.text, NULL, &client), -ECONNREFUSED);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_server_or_its_loop_can_end_at_any_stage),
      cmocka_unit_test(a_handler_or_an_observer_can_free_its_server),
      cmocka_unit_test(a_request_that_is_kept_too_long_is_refused),
      cmocka_unit_test(callbacks_can_wait_for_the_stop_and_relay_a_stream),
      cmocka_unit_test(a_relayed_stream_that_fails_cuts_the_response_short),
      cmocka_unit_test(a_server_takes_over_a_listener_with_its_waiting_clients),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

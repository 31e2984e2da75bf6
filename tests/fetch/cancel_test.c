/* Cancels TLS, the HTTP server and the HTTP client, in both forms, after a seeded number of turns.
 * Whatever succeeds must be whole, and no descriptor, or under ASan memory, may be left. */
#include "../web/site.h"
#include "client.h"

enum { ROUNDS = 60, CLIENTS = 8, PAYLOAD = 150000 };

static uint64_t seed;
static char payload[PAYLOAD];
static eddy_tls_options tls;
static int completed, interrupted;

static bool coin(void) { return random_below(&seed, 2); }

static int pass_some_turns(void) {
  for (uint32_t turns = random_below(&seed, 1 << random_below(&seed, 10)); turns > 0; turns--)
    EDDY_TRY(eddy_sleep(0));
  return 0;
}

static int cancel_in_time(void *scope) {
  EDDY_TRY(pass_some_turns());
  eddy_scope_cancel(scope);
  return 0;
}

/* Runs `work` in a scope that may be cancelled at any turn. */
static int under_threat(eddy_fn *work, void *data) {
  EDDY_SCOPE(scope);
  EDDY_TRY(eddy_spawn(scope, cancel_in_time, scope));
  int result = work(data);
  eddy_scope_cancel(scope);
  eddy_scope_join(scope);
  return result;
}

typedef struct {
  int error;
  eddy_value value;
} ending;

static int keep_ending(int error, eddy_value value, void *data) {
  *(ending *)data = (ending){error, value};
  return 0;
}

/* Calls either form of an operation, and gives its status. `result` gets a callback's value. */
#define CALLBACK_FORM(result, function, ...)                                                       \
  ({                                                                                               \
    ending end = {0};                                                                              \
    EDDY_SCOPE(call);                                                                              \
    eddy_id id = function##_cb(__VA_ARGS__, keep_ending, &end);                                    \
    eddy_scope_join(call);                                                                         \
    *(result) = end.value;                                                                         \
    id < 0 ? (int)id : end.error;                                                                  \
  })
#define EITHER(function, ...)                                                                      \
  ({                                                                                               \
    eddy_value count = {0};                                                                        \
    coin() ? function(__VA_ARGS__) : CALLBACK_FORM(&count, function, __VA_ARGS__) ?: count.number; \
  })
#define EITHER_MAKING(object, function, ...)                                                       \
  ({                                                                                               \
    eddy_value made = {0};                                                                         \
    bool awaits = coin();                                                                          \
    int made_status =                                                                              \
        awaits ? function(__VA_ARGS__, object) : CALLBACK_FORM(&made, function, __VA_ARGS__);      \
    if (!awaits)                                                                                   \
      *(object) = made.pointer;                                                                    \
    made_status;                                                                                   \
  })

static int echo(void *request) {
  if (coin()) {
    eddy_bytes body;
    EDDY_TRY(EITHER(eddy_http_read_body, request, &body));
    return (int)EITHER(eddy_http_respond, request, 200, body.data, body.size);
  }
  EDDY_TRY(eddy_http_begin(request, 200, EDDY_HTTP_UNKNOWN_LENGTH));
  char buffer[20000];
  ssize_t size;
  while ((size = EITHER(eddy_http_read, request, buffer, sizeof buffer)) > 0)
    EDDY_TRY(EITHER(eddy_http_write, request, buffer, size));
  return (int)size;
}

static int handle(eddy_http_request *request, void *data) {
  if (strcmp(eddy_http_path(request), "/moved") != 0)
    return coin() ? echo(request) : under_threat(echo, request);
  EDDY_TRY(eddy_http_add_header(request, "Location", "/"));
  return eddy_http_respond(request, 307, NULL, 0);
}

static site sites[2]; /* plain, then secure */

static int feed(void *stream) {
  if (eddy_write(stream, payload, PAYLOAD) == 0)
    eddy_close(stream);
  else
    eddy_stream_reset(stream);
  return 0;
}

static int fetch_echo(void *data) {
  bool secure = coin(), streams = coin();
  url_text url = url_of(secure ? "https" : "http", sites[secure].address.text,
                        streams || coin() ? "/" : "/moved");
  eddy_fetch_options options = {.authorities.file = CERTIFICATES "authority.crt",
                                .protocol = coin() ? EDDY_FETCH_HTTP1 : EDDY_FETCH_HTTP2_ONLY,
                                .max_connections = coin()};
  if (streams) {
    eddy_stream *writer;
    assert_ok(eddy_socket_pair(&options.body_stream, &writer));
    options.body_stream_size = PAYLOAD;
    if (eddy_spawn(NULL, feed, writer) < 0)
      eddy_stream_reset(writer);
  } else {
    options.body = (eddy_bytes){payload, PAYLOAD};
  }
  eddy_response *response;
  EDDY_TRY(EITHER_MAKING(&response, eddy_fetch, url.text, &options));
  eddy_bytes body;
  int status = (int)EITHER(eddy_response_read, response, PAYLOAD, &body);
  if (status == 0 && eddy_response_status(response) == 200) {
    assert_int_equal(body.size, PAYLOAD);
    assert_true(memcmp(body.data, payload, PAYLOAD) == 0);
  }
  eddy_response_close(response);
  return status;
}

static int connect_and_close(void *data) {
  eddy_stream *stream;
  EDDY_TRY(EITHER_MAKING(&stream, eddy_tls_connect, sites[1].address.text, &tls));
  eddy_write(stream, "GET / HT", 8);
  return eddy_close(stream);
}

static int choose_later(const char *name, eddy_tls_context **context, void *data) {
  *context = eddy_tls_context_retain(tls.context);
  return eddy_sleep(0);
}

static int accept_and_drain(void *lower) {
  eddy_stream *stream;
  eddy_tls_options options = {.context = tls.context, .choose = choose_later};
  if (EITHER_MAKING(&stream, eddy_tls_accept, lower, &options) < 0)
    return 0;
  ssize_t size = eddy_peek(stream, PAYLOAD + 1, NULL);
  assert_true(size < 0 || size == PAYLOAD);
  eddy_close(stream);
  return 0;
}

static int start_and_send(void *data) {
  eddy_stream *near, *far, *stream;
  assert_ok(eddy_socket_pair(&near, &far));
  if (eddy_spawn(NULL, accept_and_drain, far) < 0)
    eddy_stream_reset(far);
  eddy_tls_options options = {.context = tls.context, .host = "localhost"};
  EDDY_TRY(EITHER_MAKING(&stream, eddy_tls_start, near, &options));
  return feed(stream);
}

static int client(void *data) {
  eddy_fn *const works[] = {fetch_echo, fetch_echo, connect_and_close, start_and_send};
  int result = under_threat(works[random_below(&seed, COUNT(works))], NULL);
  completed += result == 0;
  interrupted += result == -ECANCELED;
  return 0;
}

static int play_round(void *data) {
  open_site(&sites[0], (eddy_http_options){0}, handle);
  open_site(&sites[1], (eddy_http_options){.tls = &tls}, handle);
  EDDY_SCOPE(clients);
  for (int i = 0; i < CLIENTS; i++)
    assert_ok(eddy_spawn(clients, client, NULL));
  /* Sometimes a server goes away too, in the middle of its work. */
  if (coin() && pass_some_turns() == 0)
    eddy_task_cancel(sites[coin()].task);
  assert_ok(eddy_scope_join(clients));
  for (size_t i = 0; i < COUNT(sites); i++) {
    eddy_http_server_free(sites[i].server);
    eddy_task_join(sites[i].task);
    assert_int_equal(sites[i].last_failure, 0);
  }
  return 0;
}

static void cancelling_leaks_nothing_and_fakes_no_success(void **state) {
  for (size_t i = 0; i < PAYLOAD; i++)
    payload[i] = (char)(i * 7 + i / 251);
  tls.context = new_context("server");
  int descriptors = count_descriptors();
  for (int round = 1; round <= ROUNDS; round++) {
    seed = round;
    run_task(NULL, play_round, NULL);
    assert_int_equal(count_descriptors(), descriptors);
  }
  eddy_tls_context_release(tls.context);
  print_message("%d completed, %d interrupted\n", completed, interrupted);
  assert_true(completed > 0 && interrupted > 0);
}

static int expect_failure(int error, eddy_value response, void *data) {
  assert_true(error < 0);
  return 0;
}

/* The server never answers, so a request for https stays in its handshake. */
static void a_loop_can_be_freed_at_any_step_of_connecting(void **state) {
  int descriptors = count_descriptors();
  for (int round = 0; round < 20; round++) {
    eddy_loop *loop;
    eddy_listener *listener;
    assert_ok(eddy_loop_new(NULL, &loop));
    assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
    url_text url = url_of(round % 2 ? "https" : "http",
                          eddy_address_format(eddy_listener_address(listener)).text, "/");
    assert_ok(eddy_fetch_cb(url.text, NULL, expect_failure, NULL));
    for (int turn = 0; turn < round / 2; turn++)
      assert_ok(eddy_loop_run(loop, EDDY_RUN_NO_WAIT));
    assert_complains(eddy_loop_free(loop), NULL);
    assert_int_equal(count_descriptors(), descriptors);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_loop_can_be_freed_at_any_step_of_connecting),
      cmocka_unit_test(cancelling_leaks_nothing_and_fakes_no_success),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

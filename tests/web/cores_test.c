/* THREADED: a server on each of several loops, sharing a port and a TLS context. */
#include "site.h"

#include <pthread.h>
#include <stdatomic.h>

enum { CORES = 3 };

static eddy_tls_options tls;
static eddy_address_text address;
static atomic_int answered;

/* Each server answers one request, and then leaves the port to the others. */
static int answer_once(eddy_http_request *request, void *server) {
  eddy_http_server_stop(*(eddy_http_server **)server, EDDY_FOREVER);
  answered++;
  return eddy_http_respond(request, 200, "hi", 2);
}

static int serve(void *listening) {
  eddy_http_server *server;
  eddy_http_options options = {.listen.reuse_port = true, .tls = &tls};
  assert_ok(eddy_http_server_new(address.text, answer_once, &server, &options, &server));
  address = eddy_address_format(eddy_http_server_address(server));
  pthread_barrier_wait(listening);
  return eddy_http_server_run(server);
}

static void *run_core(void *listening) { return eddy_main(serve, listening) ? listening : NULL; }

TASK_TEST(loops_share_a_port) {
  tls.context = new_context("server");
  strcpy(address.text, "127.0.0.1:0");
  pthread_t threads[CORES];
  pthread_barrier_t listening;
  pthread_barrier_init(&listening, NULL, 2);
  for (int i = 0; i < CORES; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, run_core, &listening), 0);
    pthread_barrier_wait(&listening);
  }
  for (int i = 0; i < CORES; i++) {
    eddy_stream *client;
    assert_ok(eddy_tls_connect(address.text, &tls, &client));
    assert_ok(eddy_write(client, "GET / HTTP/1.0\r\n\r\n", 18));
    assert_string_equal(strstr(read_rest(client), "||"), "||hi");
  }
  assert_int_equal(answered, CORES);
  for (int i = 0; i < CORES; i++) {
    void *failed;
    pthread_join(threads[i], &failed);
    assert_null(failed);
  }
  eddy_tls_context_release(tls.context);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(loops_share_a_port)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What OpenSSL holds for a connection that is idle. */
#include "../web/contexts.h"

#include <openssl/crypto.h>
#include <stdlib.h>

/* OpenSSL's blocks that are large enough for a record. It is told to take its memory from here. */
enum { RECORD = 16 * 1024, HEADER = 16 };
static _Atomic int record_buffers;

static void *counted_realloc(void *memory, size_t size, const char *file, int line) {
  size_t *block = memory ? (size_t *)((char *)memory - HEADER) : NULL;
  record_buffers += (size >= RECORD) - (block && *block >= RECORD);
  block = realloc(block, size + HEADER);
  assert_non_null(block);
  *block = size;
  return (char *)block + HEADER;
}

static void *counted_malloc(size_t size, const char *file, int line) {
  return counted_realloc(NULL, size, file, line);
}

static void counted_free(void *memory, const char *file, int line) {
  size_t *block = memory ? (size_t *)((char *)memory - HEADER) : NULL;
  record_buffers -= block && *block >= RECORD;
  free(block);
}

static int keep_stream(int error, eddy_value stream, void *place) {
  *(eddy_stream **)place = stream.pointer;
  return error;
}

static void send_byte(eddy_stream *from, eddy_stream *to) {
  assert_ok(eddy_write(from, "x", 1));
  assert_int_equal(eddy_read(to, &(char){0}, 1), 1);
}

TASK_TEST(an_idle_connection_holds_no_record_buffers) {
  eddy_tls_options options = {.context = new_context("server"), .host = "localhost", .port = 1};
  eddy_stream *client, *server;
  int before = record_buffers;
  assert_ok(eddy_socket_pair(&client, &server));
  EDDY_SCOPE(scope);
  assert_ok(eddy_tls_accept_cb(server, &options, keep_stream, (void *)&server));
  assert_true(record_buffers > before);
  assert_ok(eddy_tls_start(client, &options, &client));
  assert_ok(eddy_scope_join(scope));
  assert_int_equal(record_buffers, before);
  send_byte(server, client); /* with the ticket */
  assert_int_equal(record_buffers, before);
  send_byte(client, server);
  assert_int_equal(record_buffers, before);
  eddy_stream_reset(client);
  eddy_stream_reset(server);
  eddy_tls_context_release(options.context);
  return 0;
}

/* Passes one byte in each turn. */
static int trickle(void *data) {
  eddy_stream **ends = data;
  for (char byte; eddy_read(ends[0], &byte, 1) == 1;)
    EDDY_TRY(eddy_write(ends[1], &byte, 1) ?: eddy_flush(ends[1]) ?: eddy_sleep(0));
  return 0;
}

TASK_TEST(a_record_that_comes_byte_by_byte_keeps_its_buffer) {
  eddy_tls_options options = {.context = new_context("server"), .host = "localhost"};
  eddy_stream *client, *server, *relay[3];
  assert_ok(eddy_socket_pair(&client, &relay[0]));
  assert_ok(eddy_socket_pair(&server, &relay[1]));
  relay[2] = relay[0];
  EDDY_SCOPE(relaying);
  assert_ok(eddy_spawn(relaying, trickle, (void *)relay));
  assert_ok(eddy_spawn(relaying, trickle, (void *)(relay + 1)));
  EDDY_SCOPE(scope);
  assert_ok(eddy_tls_accept_cb(server, &options, keep_stream, (void *)&server));
  assert_ok(eddy_tls_start(client, &options, &client));
  assert_ok(eddy_scope_join(scope));
  eddy_tls_context_release(options.context);
  send_byte(server, client);
  send_byte(client, server);
  return 0;
}

int main(void) {
  if (!CRYPTO_set_mem_functions(counted_malloc, counted_realloc, counted_free))
    return SKIPPED;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_idle_connection_holds_no_record_buffers),
      cmocka_unit_test(a_record_that_comes_byte_by_byte_keeps_its_buffer),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

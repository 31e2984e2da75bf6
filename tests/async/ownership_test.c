/* A resource inside a value is closed once: by whoever keeps the value, or by the domain of whoever
 * took it out. */
#include "support.h"

#include <eddy/lowlevel/context.h>
#include <eddy/lowlevel/resource.h>
#include <fcntl.h>
#include <stdlib.h>

typedef struct {
  eddy_resource resource;
} handle;

static void close_handle(eddy_resource *resource) {
  note((char *)resource->name);
  free(resource);
}

static eddy_value open_handle(const char *name) {
  handle *opened = malloc(sizeof *opened);
  assert_non_null(opened);
  eddy_resource_open(&opened->resource, name, close_handle);
  return eddy_resource_value(&opened->resource);
}

static int succeed(const eddy_queue_entry *entry, eddy_value *result, void *data) {
  *result = open_handle("result");
  return 0;
}

typedef struct {
  eddy_promise *promise;
  eddy_channel *channel;
  eddy_queue *queue;
  eddy_items *items;
} keepers;

static int emit_handle(eddy_emitter *out, void *data) {
  return eddy_emit(out, open_handle("array"));
}

static int hand_over_and_fail(void *data) {
  keepers *outside = data;
  open_handle("kept");
  assert_ok(eddy_resolve(outside->promise, open_handle("promise")));
  assert_ok(eddy_channel_send(outside->channel, open_handle("channel")));
  eddy_queue_item item = {.value = open_handle("item")};
  assert_ok(eddy_queue_try_push(outside->queue, eddy_key_text("key"), &item));
  assert_ok(eddy_flow_to_array(eddy_flow_new(emit_handle, NULL), &outside->items));
  return -EIO;
}

TASK_TEST(a_failed_domain_leaves_what_it_handed_over) {
  keepers outside = {.promise = eddy_promise_new()};
  assert_ok(eddy_channel_new(&(eddy_channel_options){.capacity = 1}, &outside.channel));
  assert_ok(eddy_queue_new(&(eddy_queue_options){.task = succeed}, &outside.queue));
  assert_ok(eddy_queue_set_limit(outside.queue, 0));
  assert_int_equal(eddy_domain_run(hand_over_and_fail, &outside), -EIO);
  assert_notes("kept");
  eddy_promise_release(outside.promise);
  eddy_channel_release(outside.channel);
  eddy_queue_close(outside.queue);
  eddy_items_free(outside.items);
  assert_notes("promise channel item array");
  return 0;
}

static int take(eddy_value *value, eddy_value *result, void *data) {
  eddy_value_take(value);
  return 0;
}

static int take_and_fail(void *channel) {
  eddy_value value;
  assert_ok(eddy_await(eddy_resolved(open_handle("awaited")), &value));
  assert_ok(eddy_await(eddy_then(eddy_resolved(open_handle("handled")), take, NULL), NULL));
  assert_int_equal(eddy_channel_receive(channel, &value), 1);
  assert_int_equal(eddy_select(&(eddy_case){.receive = channel}, 1, EDDY_FOREVER), 0);
  assert_int_equal(eddy_channel_receive(channel, &value), 1);
  return -EIO;
}

static int send_handles(void *channel) {
  assert_ok(eddy_channel_send(channel, open_handle("buffered")));
  assert_ok(eddy_sleep(EDDY_SECONDS(1)));
  assert_ok(eddy_channel_send(channel, open_handle("selected")));
  assert_ok(eddy_sleep(EDDY_SECONDS(1)));
  return eddy_channel_send(channel, open_handle("received"));
}

VIRTUAL_TEST(a_failed_domain_closes_what_it_took) {
  eddy_channel *channel;
  assert_ok(eddy_channel_new(&(eddy_channel_options){.capacity = 1}, &channel));
  assert_ok(
      eddy_task_start(NULL, send_handles, channel, &(eddy_task_options){.eager = true}, NULL));
  assert_int_equal(eddy_domain_run(take_and_fail, channel), -EIO);
  assert_notes("received selected buffered handled awaited");
  eddy_channel_release(channel);
  return 0;
}

static void the_end_of_the_loop_closes_each_once(void **state) {
  eddy_loop *loop;
  eddy_queue *queue;
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_local_set(&loop, open_handle("local")));
  assert_ok(eddy_queue_new(&(eddy_queue_options){.task = succeed}, &queue));
  assert_ok(eddy_queue_try_push(queue, eddy_key_text("key"), NULL));
  assert_ok(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE));
  assert_ok(eddy_loop_free(loop));
  assert_notes("local result");
}

static int open_and_fail(void *data) {
  keepers *outside = data;
  eddy_stream *reader, *writer;
  assert_ok(eddy_pipe(&reader, &writer));
  assert_ok(eddy_write(writer, "x", 1));
  assert_ok(eddy_channel_send(outside->channel, eddy_stream_value(reader)));
  outside->promise = EDDY_PROMISE(eddy_file_open_cb, "/dev/null", O_RDONLY, 0);
  assert_ok(eddy_await(eddy_promise_retain(outside->promise), NULL));
  return -EIO;
}

static int use_after_the_domain(void *data) {
  keepers outside;
  assert_ok(eddy_channel_new(&(eddy_channel_options){.capacity = 1}, &outside.channel));
  assert_int_equal(eddy_domain_run(open_and_fail, &outside), -EIO);
  eddy_value reader;
  char bytes[2];
  assert_int_equal(eddy_channel_receive(outside.channel, &reader), 1);
  assert_int_equal(eddy_read(reader.pointer, bytes, sizeof bytes), 1);
  assert_int_equal(eddy_read(reader.pointer, bytes, sizeof bytes), 0);
  eddy_value_drop(reader);
  eddy_channel_release(outside.channel);
  eddy_promise_release(outside.promise);
  return 0;
}

static void streams_and_files_follow_these_rules(void **state) {
  int before = count_descriptors();
  run_task(NULL, use_after_the_domain, NULL);
  assert_int_equal(count_descriptors(), before);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_failed_domain_leaves_what_it_handed_over),
      cmocka_unit_test(a_failed_domain_closes_what_it_took),
      cmocka_unit_test(the_end_of_the_loop_closes_each_once),
      cmocka_unit_test(streams_and_files_follow_these_rules),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tokens.h"

#include <string.h>

static eddy_channel *channel;

static void open_channel(eddy_channel_options options) {
  assert_ok(eddy_channel_new(&options, &channel));
}

static int64_t receive(void) {
  eddy_value value;
  assert_int_equal(eddy_channel_receive(channel, &value), 1);
  return token_spend(value);
}

/* Sends the number that `text` spells, and notes how that went. */
static int send_text(void *text) {
  int result = eddy_channel_send(channel, token(*(char *)text - '0'));
  return note(result < 0 ? (char *)eddy_code_name(result) : text);
}

static int receive_and_note(void *name) {
  eddy_value value;
  int result = eddy_channel_receive(channel, &value);
  note(name);
  if (result <= 0)
    return note(result ? (char *)eddy_code_name(result) : "end");
  return note((char[]){(char)('0' + token_spend(value)), '\0'});
}

static void settle(void) { assert_ok(eddy_sleep(EDDY_MS(1))); }

VIRTUAL_TEST(an_unbuffered_send_waits_for_a_receiver) {
  open_channel((eddy_channel_options){0});
  assert_ok(eddy_spawn(NULL, send_text, "1"));
  settle();
  assert_notes("");
  assert_int_equal(receive(), 1);
  settle();
  assert_notes("1");
  eddy_channel_release(channel);
  return 0;
}

VIRTUAL_TEST(senders_are_served_in_order_behind_the_buffer) {
  open_channel((eddy_channel_options){.capacity = 2});
  char *texts[] = {"1", "2", "3", "4"};
  for (size_t i = 0; i < COUNT(texts); i++)
    assert_ok(eddy_spawn(NULL, send_text, texts[i]));
  settle();
  assert_notes("1 2");
  assert_int_equal(receive(), 1);
  eddy_value latecomer = token(5);
  assert_int_equal(eddy_channel_try_send(channel, latecomer), -EAGAIN);
  assert_int_equal(token_spend(latecomer), 5);
  for (int i = 2; i <= 4; i++)
    assert_int_equal(receive(), i);
  settle();
  assert_notes("3 4");
  eddy_channel_release(channel);
  return 0;
}

VIRTUAL_TEST(receivers_are_served_in_order) {
  open_channel((eddy_channel_options){0});
  assert_ok(eddy_spawn(NULL, receive_and_note, "a"));
  assert_ok(eddy_spawn(NULL, receive_and_note, "b"));
  assert_ok(eddy_spawn(NULL, receive_and_note, "c"));
  settle();
  assert_ok(eddy_channel_try_send(channel, token(1)));
  assert_ok(eddy_channel_try_send(channel, token(2)));
  eddy_channel_release(channel);
  settle();
  assert_notes("a 1 b 2 c end");
  return 0;
}

VIRTUAL_TEST(an_unlimited_channel_keeps_its_order_while_it_grows) {
  open_channel((eddy_channel_options){.capacity = EDDY_UNLIMITED});
  int next = 0;
  for (int i = 0; i < 1000; i++) {
    assert_ok(eddy_channel_send(channel, token(i)));
    if (i % 3 == 0)
      assert_int_equal(receive(), next++);
  }
  eddy_channel_release(channel);
  return 0;
}

VIRTUAL_TEST(a_conflated_channel_keeps_the_latest) {
  for (int capacity = 0; capacity <= 3; capacity += 3) {
    open_channel((eddy_channel_options){.capacity = capacity, .conflate = true});
    for (int i = 1; i <= 9; i++)
      assert_ok(eddy_channel_send(channel, token(i)));
    for (int i = capacity ? 7 : 9; i <= 9; i++)
      assert_int_equal(receive(), i);
    assert_int_equal(eddy_channel_try_receive(channel, &(eddy_value){0}), -EAGAIN);
    eddy_channel_release(channel);
  }
  return 0;
}

VIRTUAL_TEST(a_close_with_an_error_comes_after_the_buffer) {
  open_channel((eddy_channel_options){.capacity = 1});
  assert_ok(eddy_channel_send(channel, token(1)));
  assert_ok(eddy_spawn(NULL, send_text, "2"));
  settle();
  /* -EAGAIN, because it must not be mistaken for "would wait". */
  assert_ok(eddy_channel_close(channel, eddy_error_new(-EAGAIN, NULL, "no disk")));
  assert_ok(eddy_channel_close(channel, eddy_error_new(-EIO, NULL, "too late")));
  assert_int_equal(receive(), 1);
  for (int i = 0; i < 2; i++) {
    eddy_error *error = eddy_error_take(eddy_channel_receive(channel, &(eddy_value){0}));
    assert_string_equal(eddy_error_message(error), "no disk");
    eddy_error_release(error);
  }
  eddy_error *error = eddy_error_take(eddy_channel_send(channel, token(3)));
  assert_int_equal(eddy_error_code(error), -EPIPE);
  assert_string_equal(eddy_error_message(eddy_error_cause(error)), "no disk");
  eddy_error_release(error);
  settle();
  assert_notes("EPIPE");
  eddy_channel_release(channel);
  return 0;
}

VIRTUAL_TEST(a_cancelled_wait_did_not_happen) {
  open_channel((eddy_channel_options){0});
  eddy_task *task;
  assert_ok(eddy_task_start(NULL, send_text, "1", NULL, &task));
  settle();
  eddy_task_cancel(task);
  assert_int_equal(eddy_channel_try_receive(channel, &(eddy_value){0}), -EAGAIN);
  assert_ok(eddy_task_join(task));

  assert_ok(eddy_task_start(NULL, receive_and_note, "a", NULL, &task));
  settle();
  eddy_task_cancel(task);
  assert_int_equal(eddy_channel_try_send(channel, eddy_number(2)), -EAGAIN);
  assert_ok(eddy_task_join(task));
  assert_notes("ECANCELED a ECANCELED");
  eddy_channel_release(channel);
  return 0;
}

VIRTUAL_TEST(a_value_that_beat_the_cancellation_is_delivered) {
  open_channel((eddy_channel_options){0});
  eddy_task *task;
  assert_ok(eddy_task_start(NULL, receive_and_note, "a", NULL, &task));
  settle();
  assert_ok(eddy_channel_try_send(channel, token(1)));
  eddy_task_cancel(task);
  assert_ok(eddy_task_join(task));
  assert_notes("a 1");
  eddy_channel_release(channel);
  return 0;
}

VIRTUAL_TEST(the_callback_forms_make_promises) {
  open_channel((eddy_channel_options){0});
  eddy_promise *sent = EDDY_PROMISE(eddy_channel_send_cb, channel, token(4));
  eddy_value value;
  assert_ok(eddy_await(EDDY_PROMISE(eddy_channel_receive_cb, channel), &value));
  assert_int_equal(token_peek(value), 4);
  eddy_value_drop(value);
  assert_ok(eddy_await(sent, NULL));

  eddy_promise *received = EDDY_PROMISE(eddy_channel_receive_cb, channel);
  assert_ok(eddy_channel_send(channel, eddy_number(5)));
  assert_ok(eddy_await(received, &value));
  assert_int_equal(value.number, 5);

  assert_ok(eddy_channel_close(channel, NULL));
  assert_int_equal(eddy_await(EDDY_PROMISE(eddy_channel_receive_cb, channel), NULL), -ENODATA);
  eddy_channel_release(channel);
  return 0;
}

static void a_send_that_cannot_start_drops_its_value(void **state) {
  assert_int_equal(eddy_channel_new(NULL, &channel), -EPERM);
  eddy_loop *loop;
  assert_ok(eddy_loop_new(NULL, &loop));
  open_channel((eddy_channel_options){.capacity = 1});
  assert_int_equal(eddy_channel_send(channel, token(1)), -EPERM);
  assert_ok(eddy_loop_free(loop));
  assert_int_equal(eddy_channel_send_cb(channel, token(1), NULL, NULL), -EPERM);
  eddy_channel_release(channel);
}

/* ---- Select ---- */

VIRTUAL_TEST(select_completes_only_one_case) {
  open_channel((eddy_channel_options){0});
  eddy_channel *unread;
  assert_ok(eddy_channel_new(NULL, &unread));
  assert_ok(eddy_spawn(NULL, send_text, "1"));
  assert_ok(eddy_spawn(NULL, send_text, "2"));
  eddy_case cases[] = {
      {.send = unread, .value = token(9)}, {0}, {.receive = channel}, {.receive = channel}};
  int chosen = eddy_select(cases, COUNT(cases), EDDY_FOREVER);
  assert_in_range(chosen, 2, 3);
  assert_int_equal(cases[chosen].result, 1);
  assert_int_equal(token_spend(cases[chosen].value), 1);
  assert_int_equal(token_spend(cases[0].value), 9);
  assert_int_equal(eddy_channel_try_receive(unread, &(eddy_value){0}), -EAGAIN);
  assert_int_equal(receive(), 2);

  assert_ok(eddy_spawn(NULL, receive_and_note, "a"));
  eddy_case send = {.send = channel, .value = token(3)};
  assert_int_equal(eddy_select(&send, 1, EDDY_FOREVER), 0);
  assert_null(send.value.drop);
  settle();
  assert_non_null(strstr(take_notes(), "a 3"));
  eddy_channel_release(unread);
  eddy_channel_release(channel);
  return 0;
}

VIRTUAL_TEST(select_times_out_and_is_cancelled) {
  open_channel((eddy_channel_options){0});
  eddy_case cases[] = {{.receive = channel}, {.send = channel}};
  assert_int_equal(eddy_select(cases, 2, 0), -ETIMEDOUT);
  assert_int_equal(eddy_now(), 0);
  assert_int_equal(eddy_select(cases, 2, EDDY_MS(5)), -ETIMEDOUT);
  assert_int_equal(eddy_select(NULL, 0, EDDY_MS(5)), -ETIMEDOUT);
  assert_int_equal(eddy_now(), EDDY_MS(10));
  EDDY_SCOPE(scope, .timeout = EDDY_MS(1));
  assert_int_equal(eddy_select(cases, 2, EDDY_SECONDS(1)), -ETIMEDOUT);
  assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  assert_int_equal(eddy_now(), EDDY_MS(11));
  assert_int_equal(eddy_select(&(eddy_case){.receive = channel, .send = channel}, 1, 0), -EINVAL);
  eddy_channel_release(channel);
  return 0;
}

static int reject(void *promise) {
  eddy_reject(promise, eddy_error_new(-EIO, NULL, "rejected"));
  return 0;
}

static int close_with_error(void *data) {
  return eddy_channel_close(channel, eddy_error_new(-ENOSPC, NULL, "closed"));
}

static void assert_case_fails(eddy_case *cases, int index, const char *message) {
  /* Once after waiting, and once more when it is ready from the start. */
  for (int i = 0; i < 2; i++) {
    assert_int_equal(eddy_select(cases, 2, EDDY_FOREVER), index);
    eddy_error *error = eddy_error_take(cases[index].result);
    assert_string_equal(eddy_error_message(error), message);
    eddy_error_release(error);
  }
}

VIRTUAL_TEST(select_reports_rejections_and_closes) {
  open_channel((eddy_channel_options){0});
  eddy_promise *promise = eddy_promise_new();
  eddy_case cases[] = {{.receive = channel}, {.promise = promise}};
  assert_ok(eddy_timeout(EDDY_MS(1), reject, promise));
  assert_case_fails(cases, 1, "rejected");
  eddy_promise_release(promise);

  cases[1].promise = NULL;
  assert_ok(eddy_timeout(EDDY_MS(1), close_with_error, NULL));
  assert_case_fails(cases, 0, "closed");
  eddy_channel_release(channel);
  return 0;
}

VIRTUAL_TEST(select_has_a_callback_form) {
  eddy_promise *promise = eddy_promise_new();
  eddy_case cases[] = {{0}, {.promise = promise}};
  eddy_promise *selected = EDDY_PROMISE(eddy_select_cb, cases, 2, EDDY_FOREVER);
  eddy_resolve(promise, token(6));
  eddy_value index;
  assert_ok(eddy_await(selected, &index));
  assert_int_equal(index.number, 1);
  assert_int_equal(token_peek(cases[1].value), 6);
  eddy_promise_release(promise);
  return 0;
}

VIRTUAL_TEST(select_starves_no_case) {
  open_channel((eddy_channel_options){0});
  assert_ok(eddy_channel_close(channel, NULL));
  eddy_case cases[] = {{.receive = channel}, {.receive = channel}};
  int second = 0;
  for (int i = 0; i < 1000; i++) {
    second += eddy_select(cases, 2, 0);
    assert_ok(eddy_select(cases, 2, 0));
  }
  assert_in_range(second, 400, 600);
  eddy_channel_release(channel);
  return 0;
}

VIRTUAL_TEST(select_is_fair_to_neighbours_among_idle_cases) {
  enum { READY = 3, ROUNDS = 3000 };
  eddy_case cases[50] = {0};
  int wins[READY] = {0};
  for (int i = 0; i < READY; i++)
    cases[i].promise = eddy_resolved(eddy_number(i));
  for (int i = 0; i < ROUNDS; i++)
    wins[eddy_select(cases, COUNT(cases), 0)]++;
  for (int i = 0; i < READY; i++) {
    assert_in_range(wins[i], 900, 1100);
    eddy_promise_release(cases[i].promise);
  }
  return 0;
}

static int count_source(eddy_value *item, void *counts) {
  return ++((int *)counts)[item->number >> 32];
}

VIRTUAL_TEST(merge_is_fair_to_flows_that_never_wait) {
  for (int64_t count = 2; count <= 100; count *= 7) {
    eddy_flow *flows[100];
    int counts[100] = {0};
    for (int64_t i = 0; i < count; i++)
      flows[i] = eddy_flow_range(i << 32, INT64_MAX);
    eddy_flow *some = eddy_flow_take(eddy_flow_merge(flows, count), 1000 * count);
    assert_ok(eddy_flow_collect(some, count_source, counts));
    for (int i = 0; i < count; i++)
      assert_in_range(counts[i], 700, 1400);
  }
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOKEN_TEST(an_unbuffered_send_waits_for_a_receiver),
      TOKEN_TEST(senders_are_served_in_order_behind_the_buffer),
      TOKEN_TEST(receivers_are_served_in_order),
      TOKEN_TEST(an_unlimited_channel_keeps_its_order_while_it_grows),
      TOKEN_TEST(a_conflated_channel_keeps_the_latest),
      TOKEN_TEST(a_close_with_an_error_comes_after_the_buffer),
      TOKEN_TEST(a_cancelled_wait_did_not_happen),
      TOKEN_TEST(a_value_that_beat_the_cancellation_is_delivered),
      TOKEN_TEST(the_callback_forms_make_promises),
      TOKEN_TEST(a_send_that_cannot_start_drops_its_value),
      TOKEN_TEST(select_completes_only_one_case),
      TOKEN_TEST(select_times_out_and_is_cancelled),
      TOKEN_TEST(select_reports_rejections_and_closes),
      TOKEN_TEST(select_has_a_callback_form),
      TOKEN_TEST(select_starves_no_case),
      TOKEN_TEST(select_is_fair_to_neighbours_among_idle_cases),
      TOKEN_TEST(merge_is_fair_to_flows_that_never_wait),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

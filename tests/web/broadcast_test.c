/* THREADED: the broadcast, on one loop and on several. */
#include <eddy/broadcast.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <support.h>
#include <unistd.h>

static eddy_broadcast *news;

static void open_news(size_t backlog) {
  assert_ok(eddy_broadcast_new(&(eddy_broadcast_options){.backlog = backlog}, &news));
}

static void say(const char *text) {
  assert_ok(eddy_broadcast_send(news, (eddy_message){.data = text, .size = strlen(text)}));
}

static eddy_id subscribe(eddy_subscriber *deliver, void *data) {
  eddy_id id = eddy_broadcast_subscribe(news, deliver, data);
  assert_ok(id);
  return id;
}

/* Notes a batch as "NAME:first,second", and the last call as "NAME:". */
static int hear(const eddy_message *messages, size_t count, size_t backlog, void *name) {
  char word[100], *end = stpcpy(stpcpy(word, name), ":");
  for (size_t i = 0; i < count; i++)
    end = stpcpy(stpcpy(end, i ? "," : ""), messages[i].data);
  return note(word);
}

/* Virtual time passes only once nothing else is ready. */
static void settle(void) { assert_ok(eddy_sleep(EDDY_MS(1))); }

VIRTUAL_TEST(a_burst_is_one_batch_from_where_each_subscribed) {
  open_news(0);
  say("unheard");
  subscribe(hear, "a");
  say("1");
  subscribe(hear, "b");
  say("");
  say("3");
  subscribe(hear, "c");
  assert_notes("");
  settle();
  assert_notes("a:1,,3 b:,3");
  say("4");
  eddy_broadcast_free(news);
  settle();
  assert_notes("a:4 a: b:4 b: c:4 c:");
  return 0;
}

static eddy_id ids[3];

static int meddle(const eddy_message *messages, size_t count, size_t backlog, void *name) {
  assert_ok(eddy_cancel(ids[0]));
  assert_ok(eddy_cancel(ids[1]));
  say("2");
  subscribe(hear, "new");
  say("3");
  return hear(messages, count, backlog, name);
}

static int free_news(const eddy_message *messages, size_t count, size_t backlog, void *name) {
  if (count > 0)
    eddy_broadcast_free(news);
  return hear(messages, count, backlog, name);
}

VIRTUAL_TEST(a_delivery_may_cancel_subscribe_send_and_free) {
  open_news(0);
  ids[0] = subscribe(meddle, "a");
  ids[1] = subscribe(hear, "b");
  ids[2] = subscribe(hear, "c");
  say("1");
  settle();
  assert_notes("a:1 c:1 new:3 c:2,3");
  assert_ok(eddy_cancel(ids[2]));
  subscribe(free_news, "d");
  say("4");
  settle();
  assert_notes("new:4 d:4 new: d:");
  return 0;
}

static int give_up(const eddy_message *messages, size_t count, size_t backlog, void *name) {
  hear(messages, count, backlog, name);
  return eddy_fail(-ENOBUFS, "too slow");
}

VIRTUAL_TEST(a_failure_drops_only_its_subscriber) {
  open_news(0);
  eddy_id slow = subscribe(give_up, "slow");
  subscribe(hear, "a");
  say("1");
  settle();
  say("2");
  eddy_broadcast_free(news);
  settle();
  assert_notes("slow:1 a:1 a:2 a:");
  assert_int_equal(eddy_cancel(slow), -ENOENT);
  return 0;
}

VIRTUAL_TEST(a_subscription_ends_with_its_scope) {
  open_news(0);
  {
    EDDY_SCOPE(scope);
    subscribe(hear, "a");
    say("1");
    eddy_scope_cancel(scope);
    assert_int_equal(eddy_broadcast_subscribe(news, hear, "never"), -ECANCELED);
  }
  subscribe(hear, "b"); /* while the post for the first is still under way */
  say("2");
  eddy_broadcast_free(news);
  settle();
  assert_notes("b:2 b:");
  return 0;
}

static void loop_and_broadcast_end_in_any_order(void **state) {
  for (int loop_first = 0; loop_first < 2; loop_first++) {
    eddy_loop *loop;
    open_news(0);
    assert_int_equal(eddy_broadcast_subscribe(news, hear, "never"), -EPERM);
    assert_ok(eddy_loop_new(NULL, &loop));
    eddy_id id = subscribe(hear, "a");
    assert_int_equal(eddy_loop_run(loop, EDDY_RUN_NO_WAIT), 1);
    assert_ok(eddy_unref(id));
    assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
    say("1");
    if (!loop_first)
      eddy_broadcast_free(news);
    assert_ok(eddy_loop_free(loop));
    if (loop_first) {
      say("2");
      eddy_broadcast_free(news);
    }
    assert_notes("");
  }
}

static void text_must_be_utf8(void **state) {
  static const char *const good[] = {"\xc2\x80",         "\xe0\xa0\x80",     "\xed\x9f\xbf",
                                     "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf", "1234567\xc3\xa9"};
  static const char *const bad[] = {"\x80",         "\xc1\xbf",         "\xe0\x9f\xbf",
                                    "\xed\xa0\x80", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80",
                                    "\xe2\x82",     "\xe2\x82z",        "\xf5\x80\x80\x80",
                                    "1234567\xff",  "12345678\xc3"};
  open_news(0);
  for (size_t i = 0; i < COUNT(good); i++)
    say(good[i]);
  for (size_t i = 0; i < COUNT(bad); i++) {
    eddy_message message = {.data = bad[i], .size = strlen(bad[i])};
    assert_int_equal(eddy_broadcast_send(news, message), -EILSEQ);
    message.binary = true;
    assert_ok(eddy_broadcast_send(news, message));
  }
  assert_ok(eddy_broadcast_send(news, (eddy_message){0}));
  eddy_error_release(eddy_error_swap(NULL));
  eddy_broadcast_free(news);
}

typedef struct {
  size_t messages, backlog;
  const char *first;
  bool dropped;
} tally;

static int count_up(const eddy_message *messages, size_t count, size_t backlog, void *data) {
  tally *self = data;
  self->messages += count;
  self->backlog = backlog;
  self->dropped = count == 0;
  if (count > 0)
    self->first = messages[0].data;
  return 0;
}

VIRTUAL_TEST(a_large_message_is_shared_and_drops_nobody) {
  static char large[1 << 20];
  tally one = {0}, other = {0};
  open_news(1000);
  subscribe(count_up, &one);
  subscribe(count_up, &other);
  assert_ok(eddy_broadcast_send(news, (eddy_message){.data = large, .size = sizeof large}));
  say("and a small one");
  settle();
  assert_true(one.messages == 2 && !one.dropped && one.backlog == 1000 + sizeof large);
  assert_true(one.first == other.first && one.first != large);
  eddy_broadcast_free(news);
  settle();
  return 0;
}

static size_t allocated(void) {
#ifdef __GLIBC__
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#else
  return 0;
#endif
}

VIRTUAL_TEST(a_stalled_loop_costs_bounded_memory) {
  open_news(1000);
  subscribe(hear, "stalled");
  size_t before = allocated();
  for (int i = 0; i < 50000; i++)
    say("");
  assert_measured(allocated() < before + 20000);
  subscribe(hear, "late");
  say("1");
  settle();
  assert_notes("stalled: late:1");
  eddy_broadcast_free(news);
  settle();
  assert_notes("late:");
  return 0;
}

enum { LOOPS = 3, SENDERS = 2, EACH = 3000 };

typedef struct {
  int sender, number;
} stamp;

static atomic_int begun[SENDERS], finished[SENDERS]; /* how many sends have */
static pthread_barrier_t subscribed;

typedef struct {
  int next[SENDERS];
  uint64_t order; /* a hash of it */
  bool dropped;
} reader;

static int read_all(const eddy_message *messages, size_t count, size_t backlog, void *data) {
  reader *self = data;
  self->dropped = count == 0;
  for (size_t i = 0; i < count; i++) {
    stamp got;
    memcpy(&got, messages[i].data, sizeof got);
    assert_int_equal(got.number, self->next[got.sender]++);
    self->order = self->order * 31 + (uint64_t)got.sender;
  }
  return 0;
}

static int read_on_loop(void *self) {
  subscribe(read_all, self);
  pthread_barrier_wait(&subscribed);
  return 0;
}

static void *run_reader(void *self) { return eddy_main(read_on_loop, self) ? self : NULL; }

static void send_stamp(int sender) {
  stamp next = {sender, begun[sender]++};
  assert_ok(eddy_broadcast_send(news, (eddy_message){(char *)&next, sizeof next, .binary = true}));
  finished[sender]++;
}

static void *send_stamps(void *sender) {
  for (int i = 0; i < EACH; i++)
    send_stamp(*(int *)sender);
  return NULL;
}

static void join(pthread_t thread) {
  void *failed;
  pthread_join(thread, &failed);
  assert_null(failed);
}

static void all_loops_see_one_order(void **state) {
  static int names[SENDERS] = {0, 1};
  pthread_t loops[LOOPS], senders[SENDERS];
  reader readers[LOOPS] = {0};
  open_news(0);
  pthread_barrier_init(&subscribed, NULL, LOOPS + 1);
  for (int i = 0; i < LOOPS; i++)
    assert_int_equal(pthread_create(&loops[i], NULL, run_reader, &readers[i]), 0);
  pthread_barrier_wait(&subscribed);
  for (int i = 0; i < SENDERS; i++)
    assert_int_equal(pthread_create(&senders[i], NULL, send_stamps, &names[i]), 0);
  for (int i = 0; i < SENDERS; i++)
    join(senders[i]);
  eddy_broadcast_free(news);
  for (int i = 0; i < LOOPS; i++) {
    join(loops[i]);
    assert_true(readers[i].dropped && readers[i].next[0] == EACH && readers[i].next[1] == EACH);
    assert_int_equal(readers[i].order, readers[0].order);
  }
  pthread_barrier_destroy(&subscribed);
}

/* Sends that overlap the subscribing may fall on either side of it. */
typedef struct {
  int least, most;
} window;

static atomic_int visiting;

static int check_first(const eddy_message *messages, size_t count, size_t backlog, void *data) {
  const window *allowed = data;
  stamp got;
  assert_true(count > 0);
  memcpy(&got, messages[0].data, sizeof got);
  assert_in_range(got.number, allowed->least, allowed->most);
  return -ECANCELED;
}

static int visit_often(void *data) {
  for (int i = 0; i < 20; i++) {
    EDDY_SCOPE(scope);
    window allowed = {.least = finished[0]};
    subscribe(check_first, &allowed);
    allowed.most = begun[0];
    assert_ok(eddy_scope_join(scope));
  }
  static _Thread_local tally left_behind;
  return eddy_unref(subscribe(count_up, &left_behind));
}

static void *run_visitor(void *data) {
  for (int i = 0; i < 5; i++)
    assert_int_equal(eddy_main(visit_often, NULL), 0);
  visiting--;
  return NULL;
}

static void loops_come_and_go_during_sends(void **state) {
  pthread_t loops[LOOPS];
  open_news(SIZE_MAX);
  visiting = LOOPS;
  for (int i = 0; i < LOOPS; i++)
    assert_int_equal(pthread_create(&loops[i], NULL, run_visitor, NULL), 0);
  for (int sent = 1; visiting > 0; sent++) {
    send_stamp(0);
    if (sent % 50 == 0)
      usleep(1); /* Valgrind would never run the others */
  }
  eddy_broadcast_free(news);
  for (int i = 0; i < LOOPS; i++)
    join(loops[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_burst_is_one_batch_from_where_each_subscribed),
      cmocka_unit_test(a_delivery_may_cancel_subscribe_send_and_free),
      cmocka_unit_test(a_failure_drops_only_its_subscriber),
      cmocka_unit_test(a_subscription_ends_with_its_scope),
      cmocka_unit_test(loop_and_broadcast_end_in_any_order),
      cmocka_unit_test(text_must_be_utf8),
      cmocka_unit_test(a_large_message_is_shared_and_drops_nobody),
      cmocka_unit_test(a_stalled_loop_costs_bounded_memory),
      cmocka_unit_test(all_loops_see_one_order),
      cmocka_unit_test(loops_come_and_go_during_sends),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

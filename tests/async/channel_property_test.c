/* Producers and consumers, on one loop or on several (THREADED), cancelled at random. A ledger
 * follows each value: it is received or dropped exactly once, and received only if it was sent. */
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { CHANNELS = 3, PARTIES = 8, SENDS = 60, THREADS = 4 };

typedef struct {
  int sender, index;
  int channel;
  bool sent; /* the send succeeded */
  atomic_int received, dropped;
} parcel;

typedef struct world world;

typedef struct {
  world *world;
  int index;
  uint64_t seed;
  int latest[PARTIES][CHANNELS]; /* one past the index last received, by sender and channel */
} party;

struct world {
  eddy_channel_options options[CHANNELS];
  eddy_channel *channels[CHANNELS];
  parcel parcels[PARTIES][SENDS];
  party senders[PARTIES], receivers[PARTIES];
  atomic_int senders_left;
  eddy_time tick;
};

static atomic_long receptions, cancellations;

static void drop_parcel(void *pointer) { ((parcel *)pointer)->dropped++; }

static eddy_time random_time(party *self) {
  return (1 + random_below(&self->seed, 6)) * self->world->tick;
}

/* Picks two channels, which may be the same one. */
static void pick(party *self, int picked[2]) {
  for (int i = 0; i < 2; i++)
    picked[i] = (int)random_below(&self->seed, CHANNELS);
}

static int send_somehow(party *self, parcel *item) {
  int to[2];
  pick(self, to);
  eddy_channel **channels = self->world->channels;
  eddy_value value = eddy_pointer(item, drop_parcel);
  item->channel = to[0];
  switch (random_below(&self->seed, 4)) {
  case 0:
    return eddy_channel_send(channels[to[0]], value);
  case 1: {
    int result = eddy_channel_try_send(channels[to[0]], value);
    if (result == -EAGAIN)
      eddy_value_drop(value);
    return result;
  }
  default: {
    eddy_case cases[] = {{.send = channels[to[0]], .value = value},
                         {.send = channels[to[1]], .value = value}};
    int chosen = eddy_select(cases, 2, random_time(self));
    if (chosen >= 0)
      item->channel = to[chosen];
    eddy_value_drop(chosen < 0 ? value : cases[chosen].value);
    return chosen < 0 ? chosen : cases[chosen].result;
  }
  }
}

static int send_all(void *data) {
  party *self = data;
  for (int i = 0; i < SENDS; i++) {
    parcel *item = &self->world->parcels[self->index][i];
    item->sender = self->index;
    item->index = i;
    EDDY_SCOPE(attempt, .timeout = random_time(self));
    int result = send_somehow(self, item);
    item->sent = result == 0;
    cancellations += result == -ECANCELED;
    if (random_below(&self->seed, 8) == 0)
      eddy_sleep(random_time(self));
    eddy_scope_join(attempt);
  }
  /* An early close meets senders that are still waiting. */
  bool last = --self->world->senders_left == 0;
  for (int i = 0; i < CHANNELS; i++)
    if (last || random_below(&self->seed, 16) == 0)
      assert_ok(eddy_channel_close(self->world->channels[i], NULL));
  return 0;
}

static int receive_somehow(party *self, eddy_value *value, int *from) {
  int picked[2];
  pick(self, picked);
  eddy_channel **channels = self->world->channels;
  *from = picked[0];
  if (random_below(&self->seed, 2))
    return eddy_channel_receive(channels[*from], value);
  eddy_case cases[] = {{.receive = channels[picked[0]]}, {.receive = channels[picked[1]]}};
  int chosen = eddy_select(cases, 2, random_time(self));
  if (chosen < 0)
    return chosen;
  *from = picked[chosen];
  *value = cases[chosen].value;
  return cases[chosen].result;
}

static int receive_some(void *data) {
  party *self = data;
  while (self->world->senders_left > 0 && !eddy_cancelled()) {
    EDDY_SCOPE(attempt, .timeout = random_time(self));
    eddy_value value;
    int from;
    int result = receive_somehow(self, &value, &from);
    cancellations += result == -ECANCELED;
    if (result == 1) {
      parcel *item = value.pointer;
      item->received++;
      receptions++;
      assert_true(item->index >= self->latest[item->sender][from]);
      self->latest[item->sender][from] = item->index + 1;
    }
    if (result == 0 || random_below(&self->seed, 4) == 0)
      eddy_sleep(random_time(self));
    eddy_scope_join(attempt);
  }
  return 0;
}

static int cancel_task(void *task) {
  eddy_task_cancel(task);
  return 0;
}

/* Runs a party, and in some runs cancels it for good in mid-stream. */
static int run_party(party *self, eddy_fn *role) {
  bool doomed = random_below(&self->seed, 4) == 0;
  eddy_time when = 20 * random_time(self);
  eddy_task *task;
  assert_ok(eddy_task_start(NULL, role, self, NULL, &task));
  eddy_id timer = doomed ? eddy_timeout(when, cancel_task, task) : 0;
  int result = eddy_task_join(task);
  if (doomed)
    eddy_cancel(timer);
  return result;
}

static int run_sender(void *self) { return run_party(self, send_all); }

static int run_receiver(void *self) { return run_party(self, receive_some); }

typedef struct {
  world *world;
  int first, count;
} party_group;

static int run_shift(void *data) {
  party_group *own = data;
  for (int i = own->first; i < own->first + own->count; i++) {
    assert_ok(eddy_spawn(NULL, run_sender, &own->world->senders[i]));
    assert_ok(eddy_spawn(NULL, run_receiver, &own->world->receivers[i]));
  }
  return 0;
}

static world *world_new(uint64_t seed, bool cross_thread, eddy_time tick) {
  world *made = calloc(1, sizeof *made);
  made->senders_left = PARTIES;
  made->tick = tick;
  for (int i = 0; i < CHANNELS; i++) {
    made->options[i] = (eddy_channel_options){.capacity = random_below(&seed, 3) * 5,
                                              .conflate = random_below(&seed, 6) == 0,
                                              .cross_thread = cross_thread};
    assert_ok(eddy_channel_new(&made->options[i], &made->channels[i]));
  }
  for (int i = 0; i < PARTIES; i++) {
    made->senders[i] = (party){made, i, .seed = random_below(&seed, UINT32_MAX)};
    made->receivers[i] = (party){made, i, .seed = random_below(&seed, UINT32_MAX)};
  }
  return made;
}

static void audit(world *ended) {
  for (int i = 0; i < CHANNELS; i++) {
    size_t left = 0;
    for (eddy_value value; eddy_channel_try_receive(ended->channels[i], &value) == 1; left++)
      ((parcel *)value.pointer)->received++;
    assert_true(left <= ended->options[i].capacity || (left == 1 && ended->options[i].conflate));
    eddy_channel_release(ended->channels[i]);
  }
  for (int i = 0; i < PARTIES * SENDS; i++) {
    parcel *item = &ended->parcels[i / SENDS][i % SENDS];
    assert_int_equal(item->received + item->dropped, 1);
    if (!item->sent || !ended->options[item->channel].conflate)
      assert_int_equal(item->received, item->sent);
  }
  free(ended);
}

static int play_on_one_loop(void *seed) {
  /* Every third run takes the cross-thread paths, here in a repeatable order. */
  world *played = world_new(*(uint64_t *)seed, *(uint64_t *)seed % 3 == 0, EDDY_MS(1));
  EDDY_SCOPE(scope);
  run_shift(&(party_group){played, .count = PARTIES});
  assert_ok(eddy_scope_join(scope));
  audit(played);
  return 0;
}

static void assert_both_outcomes_were_common(void) {
  assert_true(atomic_exchange(&receptions, 0) > 500);
  assert_true(atomic_exchange(&cancellations, 0) > 100);
}

static void on_one_loop(void **state) {
  for (uint64_t seed = 1; seed <= 60; seed++)
    run_task(&(eddy_loop_options){.virtual_time = true}, play_on_one_loop, &seed);
  assert_both_outcomes_were_common();
}

static void *group_thread(void *own) {
  run_task(NULL, run_shift, own);
  return NULL;
}

static void across_threads(void **state) {
  for (uint64_t seed = 1; seed <= 20; seed++) {
    world *played = world_new(seed, true, EDDY_US(20));
    pthread_t threads[THREADS];
    party_group groups[THREADS];
    for (int i = 0; i < THREADS; i++) {
      groups[i] = (party_group){played, i * PARTIES / THREADS, PARTIES / THREADS};
      assert_int_equal(pthread_create(&threads[i], NULL, group_thread, &groups[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
      assert_int_equal(pthread_join(threads[i], NULL), 0);
    audit(played);
  }
  assert_both_outcomes_were_common();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(on_one_loop),
      cmocka_unit_test(across_threads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

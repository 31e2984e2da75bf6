/* Inputs: making a queue hold one list of items, and resuming that list by content.
 *
 * Opening an input shelves every job of the queue, by raising the queue's floor above their
 * positions. A shelved job keeps its state and result, but neither runs nor counts. Each item is
 * then added under a key, made of the recipe, the item, and which occurrence of that item it is. If
 * a shelved job has the key, the store moves that job to the new position instead of adding one. So
 * the same list finds the same jobs, wherever its lines have moved.
 *
 * A queue has one input at a time, so an input holds a lease as a worker does (lease.c). Closing it
 * deletes its record. A record that is left behind shows a later run that this one was
 * interrupted. */
#define OPENSSL_SUPPRESS_DEPRECATED /* for sha256() */
#include "lease.h"

#include <endian.h>
#include <openssl/sha.h>
#include <sqlite3.h>

/* A key is a NUL, the start of the recipe's digest, the item, and the occurrence. A long item is
 * cut and followed by its digest, which makes it one byte longer than any that is whole. With the
 * item itself in its key, a sorted input stays together in the store's index. */
enum {
  PREFIX = 1 + 8,
  WHOLE_ITEM = 95,
  ITEM_START = WHOLE_ITEM + 1 - SHA256_DIGEST_LENGTH,
  KEY_ROOM = PREFIX + WHOLE_ITEM + 1 + sizeof(uint32_t),
};

#define BUSY_PERIOD EDDY_MS(200)

struct eddy_jobs_input {
  eddy_jobs_queue *queue;
  jobs_lease *lease;
  eddy_resource resource;
  bool fresh, busy;
  holder_info about;
  unsigned char prefix[1 + SHA256_DIGEST_LENGTH]; /* of which keys have PREFIX bytes */
  /* Occurrences so far, in a temporary database that spills to disk. */
  sqlite3 *seen;
  sqlite3_stmt *see_first, *see_again, *forget;
  int64_t end;        /* the position after the last item */
  int64_t trimmed_to; /* a position, before which every job has been deleted */
};

typedef struct {
  eddy_jobs_input *input;
  job_addition *jobs;
  size_t count;
} input_part;

static int count_failure(eddy_jobs_input *input) {
  int code = sqlite3_errcode(input->seen);
  return eddy_fail(code == SQLITE_FULL    ? -ENOSPC
                   : code == SQLITE_NOMEM ? -ENOMEM
                                          : -EIO,
                   "cannot count the input's items in a temporary file: %s",
                   sqlite3_errmsg(input->seen));
}

static int open_seen(eddy_jobs_input *input) {
  if (sqlite3_open("", &input->seen) ||
      sqlite3_exec(input->seen,
                   "PRAGMA journal_mode = OFF; BEGIN;"
                   "CREATE TABLE seen (item BLOB PRIMARY KEY, repeats) WITHOUT ROWID",
                   NULL, NULL, NULL) ||
      sqlite3_prepare_v2(input->seen, "INSERT OR IGNORE INTO seen VALUES (?, 0)", -1,
                         &input->see_first, NULL) ||
      sqlite3_prepare_v2(input->seen,
                         "UPDATE seen SET repeats = repeats + 1 WHERE item = ? RETURNING repeats",
                         -1, &input->see_again, NULL) ||
      sqlite3_prepare_v2(input->seen, "DELETE FROM seen WHERE item = ? AND repeats = ?", -1,
                         &input->forget, NULL))
    return count_failure(input);
  return 0;
}

static int64_t see(eddy_jobs_input *input, sqlite3_stmt *statement, const void *item, size_t size) {
  sqlite3_bind_blob(statement, 1, item, (int)size, SQLITE_STATIC);
  int64_t repeats = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
  return sqlite3_reset(statement) ? count_failure(input) : repeats;
}

/* OpenSSL's newer calls, SHA256() among them, first read its configuration and load its providers,
 * which takes a millisecond. */
static void sha256(const void *bytes, size_t size, unsigned char *digest) {
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, bytes, size);
  SHA256_Final(digest, &state);
}

static int make_key(eddy_jobs_input *input, job_body *body) {
  unsigned char *key = (unsigned char *)body->key.data;
  size_t size = PREFIX + MIN(body->item.size, WHOLE_ITEM + 1);
  memcpy(key, input->prefix, PREFIX);
  memcpy(key + PREFIX, body->item.data, size - PREFIX);
  if (body->item.size > WHOLE_ITEM)
    sha256(body->item.data, body->item.size, key + PREFIX + ITEM_START);
  int64_t repeats = see(input, input->see_first, key, size);
  if (repeats == 0 && !sqlite3_changes(input->seen))
    repeats = see(input, input->see_again, key, size);
  if (repeats < 0)
    return (int)repeats;
  uint32_t occurrence = htobe32((uint32_t)repeats);
  memcpy(key + size, &occurrence, sizeof occurrence);
  body->key.size = size + sizeof occurrence;
  return 0;
}

static int make_keys(void *data) {
  input_part *part = data;
  int result = part->input->seen ? 0 : open_seen(part->input);
  for (size_t i = 0; i < part->count && result == 0; i++)
    result = make_key(part->input, &part->jobs[i].body);
  return result;
}

/* Counts the jobs that are done as skipped. Those that have failed start anew, even if they were
 * waiting for a retry: the back-off of an earlier run could be an hour. */
static int64_t resume(eddy_jobs_input *input, const job_addition *jobs, size_t count) {
  job_change *changes = malloc(count * sizeof *changes);
  if (!changes)
    return -ENOMEM;
  int64_t skipped = 0;
  size_t reruns = 0;
  for (size_t i = 0; i < count; i++) {
    const job_state *state = &jobs[i].state;
    if (!jobs[i].existed || state->stage == STAGE_RUNNING)
      continue;
    if (state->stage == STAGE_DONE)
      skipped++;
    else if (state->stage >= STAGE_DONE || state->attempts)
      changes[reruns++] = eddy__jobs_on_retry(state);
  }
  int result = eddy__jobs_apply(input->queue, changes, reruns);
  free(changes);
  return result < 0 ? result : skipped;
}

static int fail_as_replaced(const eddy_jobs_queue *queue) {
  return eddy_fail(-ESTALE, "another input has taken over queue %s, or the store has lost this one",
                   queue->name);
}

int eddy__input_check(const eddy_jobs_queue *queue, const queue_summary *summary) {
  return queue->input && summary->floor != queue->input_floor ? fail_as_replaced(queue) : 0;
}

/* An input whose lease has expired keeps its record, and may go on, until another input opens. */
int eddy__input_confirm(eddy_jobs_queue *queue) {
  JOBS_REPLY(reply);
  int64_t input = queue->input;
  if (!input)
    return 0;
  EDDY_TRY(
      eddy__jobs_call(queue, &(jobs_request){REQUEST_SUMMARY, .summary.holders = true}, &reply));
  bool listed = queue->input != input; /* it was closed meanwhile */
  for (size_t i = 0; i < reply.holder_count; i++)
    listed |= reply.holders[i].id == input;
  return listed ? eddy__input_check(queue, &reply.summary) : fail_as_replaced(queue);
}

/* Chooses the jobs of the input's recipe. */
static job_choice choose_own(const eddy_jobs_input *input, unsigned stages, bool shelved,
                             job_detail detail) {
  job_choice choice = eddy__jobs_choose(NULL, stages);
  choice.shelved = shelved;
  choice.detail = detail;
  choice.key_prefix = (eddy_bytes){(const char *)input->prefix, PREFIX};
  return choice;
}

static int append(eddy_jobs_input *input, job_addition *jobs, size_t count) {
  JOBS_REPLY(reply);
  const char *name = input->queue->name;
  if (input->lease->evicted)
    return eddy_rethrow(eddy_error_new(-ESTALE, atomic_exchange(&input->lease->trouble, NULL),
                                       "the lease on the input of queue %s ended", name));
  jobs_request request = {REQUEST_ADD, .add = {jobs, count, .loose = false}};
  EDDY_TRY(eddy__jobs_call(input->queue, &request, &reply));
  input->end = reply.summary.next;
  return eddy__input_check(input->queue, &reply.summary);
}

/* Between append() and resume(), a job has its new position but still its old failure. A reader
 * that took that for the result would never see the new one, so it is kept before `unsettled_from`.
 */
static int64_t add_part(input_part part) {
  eddy_jobs_input *input = part.input;
  int64_t total = 0, skipped;
  EDDY_TRY(eddy_work(EDDY_LANE_BLOCKING, make_keys, &part));
  input->queue->unsettled_from = input->queue->unsettled_from ?: input->end;
  while (part.count) {
    size_t count = eddy__jobs_batch(part.jobs, part.count);
    EDDY_TRY(append(input, part.jobs, count));
    EDDY_TRY(skipped = resume(input, part.jobs, count));
    total += skipped;
    part.jobs += count;
    part.count -= count;
  }
  input->queue->unsettled_from = 0;
  return total;
}

int64_t eddy_jobs_input_add(eddy_jobs_input *input, const eddy_jobs_spec *specs, size_t count) {
  if (input->busy)
    return eddy_fail(-EBUSY, "an input takes one call at a time");
  EDDY_TRY(eddy__jobs_check_specs(specs, count));
  job_addition *jobs = eddy__jobs_additions(specs, count, KEY_ROOM);
  if (!jobs)
    return -ENOMEM;
  input->busy = true;
  int64_t result = add_part((input_part){input, jobs, count});
  input->busy = false;
  free(jobs);
  return result;
}

/* Adds jobs like the originals, and ends them with the same results. */
static int copy_jobs(eddy_jobs_input *input, const jobs_reply *originals, job_addition *jobs,
                     job_change *changes) {
  JOBS_REPLY(copies);
  size_t count = originals->job_count;
  for (size_t i = 0; i < count; i++)
    jobs[i] =
        (job_addition){originals->jobs[i].body, .priority = originals->jobs[i].state.priority};
  EDDY_TRY(append(input, jobs, count));
  job_choice choice = eddy__jobs_choose(NULL, 1 << STAGE_READY);
  choice.from = jobs->state.number;
  choice.until = choice.from + (int64_t)count;
  EDDY_TRY(eddy__jobs_next(input->queue, &choice, &copies));
  if (copies.job_count != count)
    return eddy_fail(-EEXIST, "queue %s is not empty, or has a worker", input->queue->name);
  for (size_t i = 0; i < count; i++)
    changes[i] = eddy__jobs_on_copy(&copies.jobs[i].state, &originals->jobs[i], copies.now);
  return eddy__jobs_apply(input->queue, changes, count);
}

static int64_t copy_done(eddy_jobs_input *input, eddy_jobs_queue *from, bool shelved) {
  JOBS_REPLY(originals);
  job_addition *jobs = malloc(JOBS_BATCH * sizeof *jobs);
  job_change *changes = malloc(JOBS_BATCH * sizeof *changes);
  job_choice choice = choose_own(input, 1 << STAGE_DONE, shelved, DETAIL_RESULT);
  int64_t total = 0;
  int result = jobs && changes ? 0 : -ENOMEM;
  while (result == 0 && !choice.exhausted) {
    result = eddy__jobs_next(from, &choice, &originals);
    if (result == 0 && originals.job_count)
      result = copy_jobs(input, &originals, jobs, changes);
    total += (int64_t)originals.job_count;
  }
  free(jobs);
  free(changes);
  return result < 0 ? result : total;
}

int64_t eddy_jobs_input_copy(eddy_jobs_input *input, eddy_jobs_queue *from) {
  if (input->busy)
    return eddy_fail(-EBUSY, "an input takes one call at a time");
  input->busy = true;
  int64_t listed = copy_done(input, from, false);
  int64_t shelved = listed < 0 ? listed : copy_done(input, from, true);
  input->busy = false;
  return shelved < 0 ? shelved : listed + shelved;
}

typedef struct {
  eddy_jobs_input *input;
  const job_record *jobs;
  size_t count;
} trimmed_part;

/* Jobs are trimmed in order. So once an item's last occurrence has gone, all of them have, and its
 * count can start again. */
static int forget_keys(void *data) {
  const trimmed_part *part = data;
  eddy_jobs_input *input = part->input;
  for (size_t i = 0; i < part->count; i++) {
    eddy_bytes key = part->jobs[i].body.key;
    uint32_t occurrence;
    if (key.size < PREFIX + sizeof occurrence)
      continue; /* it is not ours, but from eddy_jobs_add() */
    key.size -= sizeof occurrence;
    memcpy(&occurrence, key.data + key.size, sizeof occurrence);
    sqlite3_bind_int64(input->forget, 2, be32toh(occurrence));
    EDDY_TRY(see(input, input->forget, key.data, key.size));
  }
  return 0;
}

/* Deletes the first jobs of a reply that are old enough. Returns how many, and whether the next
 * reply's may follow. */
static int64_t trim_part(eddy_jobs_input *input, const jobs_reply *reply, micros older_than,
                         bool *goes_on) {
  job_change *changes = malloc((reply->job_count + 1) * sizeof *changes);
  if (!changes)
    return -ENOMEM;
  size_t count = 0, deleted = 0;
  for (; count < reply->job_count; count++) {
    const job_state *state = &reply->jobs[count].state;
    if (older_than && reply->now - state->at < older_than)
      break;
    changes[count] = eddy__jobs_on_clean(state);
  }
  int result = eddy__jobs_apply(input->queue, changes, count);
  for (size_t i = 0; i < count; i++)
    deleted += changes[i].applied;
  free(changes);
  EDDY_TRY(result);
  /* A job that was retried just now has stayed, and its key is still taken. */
  if (count && deleted == count && input->seen)
    EDDY_TRY(
        eddy_work(EDDY_LANE_BLOCKING, forget_keys, &(trimmed_part){input, reply->jobs, count}));
  *goes_on = deleted == reply->job_count && !reply->blocked;
  return (int64_t)deleted;
}

static int64_t trim(eddy_jobs_input *input, int64_t count, eddy_time older_than) {
  JOBS_REPLY(reply);
  job_choice choice = eddy__jobs_choose(NULL, STAGES_ENDED);
  choice.detail = DETAIL_BODY;
  choice.follow = true;
  choice.from = input->trimmed_to;
  choice.until = input->queue->input_floor + MIN(count, choice.until);
  int64_t total = 0, deleted;
  for (bool goes_on = true; goes_on && !choice.exhausted; total += deleted) {
    EDDY_TRY(eddy__jobs_next(input->queue, &choice, &reply));
    EDDY_TRY(eddy__input_check(input->queue, &reply.summary));
    EDDY_TRY(deleted = trim_part(input, &reply, to_micros(older_than), &goes_on));
    if (goes_on)
      input->trimmed_to = choice.from;
  }
  return total;
}

int64_t eddy_jobs_input_trim(eddy_jobs_input *input, int64_t count, eddy_time older_than) {
  if (input->busy)
    return eddy_fail(-EBUSY, "an input takes one call at a time");
  input->busy = true;
  int64_t result = count > 0 ? trim(input, count, older_than) : 0;
  input->busy = false;
  return result;
}

/* 48 bits, which any reader of JSON holds exactly. */
static int64_t recipe_number(const unsigned char *digest) {
  uint64_t start;
  memcpy(&start, digest, sizeof start);
  return (int64_t)(be64toh(start) >> 16 | 1);
}

static void digest_recipe(const char *recipe, unsigned char *digest) {
  sha256(recipe ?: "", strlen(recipe ?: ""), digest);
}

/* 0.1.0 did not say which recipe an input had. */
static bool is_input_of(const holder_info *about, int64_t recipe) {
  return about->input && (!about->recipe || about->recipe == recipe);
}

int eddy_jobs_input_was_interrupted(eddy_jobs_queue *queue, const char *recipe) {
  HOLD_STORE(queue->store);
  JOBS_REPLY(reply);
  unsigned char digest[SHA256_DIGEST_LENGTH];
  digest_recipe(recipe, digest);
  holder_info self = eddy__holder_self(queue->store);
  EDDY_TRY(
      eddy__jobs_call(queue, &(jobs_request){REQUEST_SUMMARY, .summary.holders = true}, &reply));
  bool interrupted = false;
  for (size_t i = 0; i < reply.holder_count; i++) {
    holder_info about = eddy__holder_decode(&reply.holders[i]);
    interrupted |= is_input_of(&about, recipe_number(digest)) &&
                   !eddy__holder_is_alive(&reply.holders[i], &about, &self, reply.now);
  }
  return interrupted;
}

/* Fails unless the queue is free for this input. It is called before and after the input joins. The
 * first call notes in `fresh_from` any deleting that an interrupted fresh input may have left half
 * done. The second deletes that input's record, now that ours has the note. */
static int check_free(eddy_jobs_input *input, eddy_time waited) {
  JOBS_REPLY(reply);
  const char *name = input->queue->name;
  jobs_request request = {REQUEST_SUMMARY, .summary = {.holders = true}};
  EDDY_TRY(eddy__jobs_call(input->queue, &request, &reply));
  if (reply.summary.loose && count_stages(&reply.summary, STAGES_ALL))
    return eddy_fail(-EEXIST,
                     "queue %s holds jobs that were added to it, which a new input would "
                     "hide: use another queue, or finish and clean this one",
                     name);
  holder_info *self = &input->about;
  if (input->fresh)
    self->fresh_from = reply.summary.next;
  for (size_t i = 0; i < reply.holder_count; i++) {
    const lease_holder *holder = &reply.holders[i];
    holder_info about = eddy__holder_decode(holder);
    bool other = about.input && (!input->lease || holder->id != input->lease->id);
    if (!other)
      continue;
    if (eddy__holder_is_alive(holder, &about, self, reply.now) &&
        !eddy__holder_expired_by_our_clock(holder, &about, reply.now, waited))
      return eddy_fail(-EBUSY, "queue %s is in use by process %lld on %s", name,
                       (long long)about.info.pid, about.info.host);
    bool equal = is_input_of(&about, self->recipe);
    if (equal)
      self->fresh_from = MAX(self->fresh_from, about.fresh_from);
    if (input->lease)
      EDDY_TRY(eddy__jobs_recover(input->queue, holder, equal));
  }
  return 0;
}

/* Each input joins and then looks for others, so of two that come at once, at least one sees the
 * other. If both do, both leave and come back after a random pause. */
static int take_queue(eddy_jobs_input *input, bool wait) {
  for (eddy_time began = eddy_now();;) {
    int result = check_free(input, eddy_now() - began);
    if (result == 0) {
      EDDY_TRY(eddy__lease_begin(input->queue, DEFAULT_LEASE, input->about, &input->lease));
      result = check_free(input, eddy_now() - began);
    }
    if (result != -EBUSY || !(wait || input->lease))
      return result;
    eddy__lease_end(input->lease);
    input->lease = NULL;
    EDDY_TRY(eddy_sleep(eddy__jobs_random() % BUSY_PERIOD));
  }
}

static int free_input(void *data) {
  eddy_jobs_input *input = data;
  eddy_jobs_store *store = input->queue->store;
  eddy__lease_end(input->lease);
  sqlite3_finalize(input->see_first);
  sqlite3_finalize(input->see_again);
  sqlite3_finalize(input->forget);
  sqlite3_close(input->seen);
  free(input);
  eddy__jobs_release(&store);
  return 0;
}

void eddy_jobs_input_close(eddy_jobs_input *input) {
  if (!input)
    return;
  eddy_resource_forget(&input->resource);
  if (input->queue->input == input->lease->id)
    input->queue->input = input->queue->unsettled_from = 0;
  eddy_error *current = eddy_error_swap(NULL);
  if (eddy__jobs_background("closing an input", free_input, input) < 0) {
    eddy__lease_drop(input->lease);
    input->lease = NULL;
    free_input(input);
  }
  eddy_error_release(eddy_error_swap(current));
}

void eddy_jobs_input_abandon(eddy_jobs_input *input) {
  if (input)
    input->lease->abandoned = true;
  eddy_jobs_input_close(input);
}

/* A fresh input deletes its recipe's old jobs. If they were only shelved, a later list would find
 * their results again. */
static int shelve(eddy_jobs_input *input) {
  JOBS_REPLY(reply);
  eddy_jobs_queue *queue = input->queue;
  EDDY_TRY(eddy__jobs_call(queue, &(jobs_request){.kind = REQUEST_SHELVE}, &reply));
  job_choice earlier = choose_own(input, STAGES_ALL, true, DETAIL_BODY);
  earlier.until = input->about.fresh_from;
  if (earlier.until > 1 && reply.summary.total)
    EDDY_TRY(eddy__jobs_delete(queue, earlier));
  queue->input = input->lease->id;
  queue->input_floor = input->end = reply.summary.floor;
  return 0;
}

static void close_resource(eddy_resource *resource) {
  eddy_jobs_input_close(EDDY_CONTAINER(resource, eddy_jobs_input, resource));
}

int eddy_jobs_input_open(eddy_jobs_queue *queue, const eddy_jobs_input_options *options,
                         eddy_jobs_input **opened) {
  eddy_jobs_input *input = calloc(1, sizeof *input);
  if (!input)
    return -ENOMEM;
  hold_store(queue->store);
  input->queue = queue;
  input->fresh = options && options->fresh;
  digest_recipe(options ? options->recipe : NULL, input->prefix + 1);
  input->about = eddy__holder_self(queue->store);
  input->about.input = true;
  input->about.recipe = recipe_number(input->prefix + 1);
  int result = take_queue(input, options && options->wait);
  if (result == 0)
    result = shelve(input);
  if (result < 0) {
    /* Our record must stay: by now it may have replaced that of an interrupted input, or we may
     * have deleted only some of the old jobs. */
    if (input->lease)
      input->lease->abandoned = result != -EEXIST;
    free_input(input);
    return result;
  }
  eddy_resource_open(&input->resource, "job input", close_resource);
  *opened = input;
  return 0;
}

/* An entry's life.
 *
 *     queued --> running --> done or failed --> freed
 *       ^           |
 *       +-- backing off, before a retry
 *
 * One that is queued or backing off can also be discarded, which fails it at once. Those two states
 * count in the queue's `waiting`. An entry has an attempt (attempt.c) while it is running or
 * backing off. It finishes exactly once, which answers all its waiters.
 *
 * Apart from all that, an entry is `listed` while the table finds it by its key. A finished entry
 * that is listed is *remembered*: adding the key gives its outcome. Forgetting an entry unlists it,
 * and a running one then goes on for those who wait already. */
#include "internal.h"

#include <eddy/lowlevel/memory.h>

static size_t entry_size(size_t key_size) {
  size_t size = offsetof(queue_entry, key.data) + key_size + 1;
  return size > sizeof(queue_entry) ? size : sizeof(queue_entry);
}

static queue_entry *entry_of(eddy__stored_key *stored) {
  return stored ? EDDY_CONTAINER(stored, queue_entry, key) : NULL;
}

static void drop_error(void *error) { eddy_error_release(error); }

queue_entry *eddy__entry_find(const eddy_queue *queue, eddy_key key) {
  return key.size > EDDY_KEY_MAX ? NULL : entry_of(eddy__table_get(&queue->table, key));
}

void eddy__entry_release(queue_entry *entry) {
  assert(entry->references > 0);
  if (--entry->references)
    return;
  assert(eddy__entry_finished(entry) && !entry->waiters);
  eddy_value value = entry->value;
  eddy_dealloc(entry, entry_size(entry->key.size));
  eddy_value_drop(value);
}

static queue_entry *add(eddy_queue *queue, eddy_key key, uint32_t hash, eddy_queue_item *item) {
  queue_entry *entry = eddy_alloc(entry_size(key.size));
  if (!entry)
    return NULL;
  *entry = (queue_entry){.priority = item->priority, .references = 3, .listed = true};
  entry->key.size = (uint32_t)key.size;
  if (key.size)
    memcpy(entry->key.data, key.data, key.size);
  entry->key.data[key.size] = '\0';

  if (eddy__backlog_push(&queue->backlog, entry) == 0) {
    if (eddy__table_insert(&queue->table, &entry->key, hash) == 0) {
      entry->value = eddy_value_take(&item->value);
      return entry;
    }
    eddy__backlog_remove(&queue->backlog, entry);
  }
  eddy_dealloc(entry, entry_size(key.size));
  return NULL;
}

static void announce(eddy_queue *queue, queue_entry *entry) {
  queue->waiting++;
  if (!queue->runnable.referenced)
    eddy_runnable_set_referenced(&queue->runnable, true);
  eddy__slots_update(queue);
  if (!queue->options.on_added)
    return;
  eddy_queue_entry view;
  eddy__entry_view(queue, entry, &view);
  eddy_context *outer = eddy_context_enter(queue->runnable.context);
  queue->options.on_added(&view, queue->options.data);
  eddy_context_enter(outer);
}

static int join(eddy_queue *queue, queue_entry *entry, int priority) {
  eddy__entry_touch(queue, entry);
  if (priority > entry->priority) {
    if (entry->state == ENTRY_QUEUED && eddy__backlog_move(&queue->backlog, entry, priority) < 0)
      return -ENOMEM;
    entry->priority = priority;
  }
  entry->references++;
  return 0;
}

int eddy__entry_obtain(eddy_queue *queue, eddy_key key, eddy_queue_item *item, bool first,
                       queue_entry **entry) {
  if (queue->stop_code)
    return eddy_rethrow(eddy__queue_stop_error(queue));
  if (key.size > EDDY_KEY_MAX)
    return eddy_fail(-E2BIG, "a key of %zu bytes is longer than %d", key.size, EDDY_KEY_MAX);
  uint32_t hash = eddy__table_hash(&queue->table, key);
  *entry = entry_of(eddy__table_find(&queue->table, key, hash));
  if (*entry)
    return join(queue, *entry, item->priority);
  eddy_value_park(item->value);
  if (!eddy__queue_has_room(queue) || !(first || eddy_list_empty(&queue->producers)))
    return -EAGAIN;
  *entry = add(queue, key, hash, item);
  if (!*entry)
    return -ENOMEM;
  announce(queue, *entry);
  return 0;
}

void eddy__entry_touch(eddy_queue *queue, queue_entry *entry) {
  if (!queue->options.max_results || !eddy__entry_finished(entry))
    return;
  eddy_list_remove(&entry->link);
  eddy_list_push(&queue->results, &entry->link);
}

void eddy__entry_forget(eddy_queue *queue, queue_entry *entry) {
  if (!entry->listed)
    return;
  entry->listed = false;
  eddy__table_remove(&queue->table, &entry->key);
  if (eddy__entry_finished(entry)) {
    eddy_list_remove(&entry->link);
    queue->remembered--;
  }
  eddy__entry_release(entry);
}

static void remember(eddy_queue *queue, queue_entry *entry) {
  eddy_list_push(&queue->results, &entry->link);
  queue->remembered++;
  if (queue->options.max_results && queue->remembered > queue->options.max_results)
    eddy__entry_forget(queue, EDDY_CONTAINER(queue->results.next, queue_entry, link));
}

/* A failure must reach someone: the hook, a waiter, or else the scope. */
static void report(eddy_queue *queue, const queue_entry *entry, const eddy_queue_entry *view,
                   eddy_error *error) {
  if (queue->options.on_finished) {
    eddy_context *outer = eddy_context_enter(queue->runnable.context);
    queue->options.on_finished(view, error, eddy_number(error ? 0 : entry->value.number),
                               queue->options.data);
    eddy_context_enter(outer);
  } else if (error && !entry->awaited) {
    int code = eddy_error_code(error);
    if (code != -ECANCELED && code != queue->stop_code)
      eddy_context_fail(queue->runnable.context, eddy_error_retain(error), false);
  }
}

void eddy__entry_settle(eddy_queue *queue, queue_entry *entry, eddy_error *error,
                        eddy_value result) {
  assert(!eddy__entry_finished(entry));
  assert(entry->state == ENTRY_RUNNING ? queue->running > 0 : queue->waiting > 0);
  int code = error ? eddy_error_code(error) : 0;
  if (queue->options.forget || code == -ECANCELED || code == -ETIMEDOUT)
    eddy__entry_forget(queue, entry);
  if (entry->state == ENTRY_RUNNING)
    queue->running--;
  else
    queue->waiting--;
  if (eddy__queue_is_idle(queue) || !eddy_list_empty(&queue->producers))
    eddy__queue_wake(queue);

  eddy_queue_entry view;
  eddy__entry_view(queue, entry, &view);
  eddy_value item = entry->value;
  entry->state = error ? ENTRY_FAILED : ENTRY_DONE;
  entry->value = error ? eddy_pointer(error, drop_error) : result;
  if (entry->waiters)
    eddy__waiters_answer(entry);
  if (entry->listed)
    remember(queue, entry);
  report(queue, entry, &view, error);
  eddy_value_drop(item);
  eddy__entry_release(entry);
}

void eddy__entry_discard(eddy_queue *queue, queue_entry *entry, eddy_error *error) {
  assert(entry->state == ENTRY_QUEUED || entry->state == ENTRY_BACKING_OFF);
  if (entry->state == ENTRY_BACKING_OFF)
    eddy__attempt_free(entry->attempt);
  else
    eddy__backlog_remove(&queue->backlog, entry);
  eddy__slots_update(queue);
  eddy__entry_forget(queue, entry);
  eddy__entry_settle(queue, entry, error, eddy_number(0));
}

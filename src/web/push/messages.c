/* Shared messages: the count of references lies just before the bytes. */
#include "messages.h"

#include <assert.h>
#include <eddy/list.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct shared_bytes {
  atomic_size_t references;
  /* The one that was sent next. It is set once, and is no reference: follow it only inside a run.
   */
  struct shared_bytes *_Atomic next;
  size_t size;
  bool binary;
  char data[];
} shared_bytes;

/* A part of a backlog, which has a reference to each message from `first` to `last`. */
typedef struct message_run {
  struct message_run *next;
  shared_bytes *first, *last;
} message_run;

static shared_bytes *bytes_of(eddy_message message) {
  return EDDY_CONTAINER(message.data, shared_bytes, data);
}

static void retain(eddy_message message) {
  atomic_fetch_add_explicit(&bytes_of(message)->references, 1, memory_order_relaxed);
}

int eddy__message_share(eddy_message *message) {
  shared_bytes *copy = malloc(sizeof *copy + message->size + 1);
  if (!copy)
    return -ENOMEM;
  atomic_init(&copy->references, 1);
  atomic_init(&copy->next, NULL);
  copy->size = message->size;
  copy->binary = message->binary;
  if (message->size > 0)
    memcpy(copy->data, message->data, message->size);
  copy->data[message->size] = '\0';
  message->data = copy->data;
  return 0;
}

void eddy__message_release(eddy_message message) {
  shared_bytes *bytes = bytes_of(message);
  if (atomic_fetch_sub_explicit(&bytes->references, 1, memory_order_acq_rel) == 1)
    free(bytes);
}

void eddy__message_chain(eddy_message *latest, eddy_message message) {
  if (latest->data) {
    bytes_of(*latest)->next = bytes_of(message);
    eddy__message_release(*latest);
  }
  retain(message);
  *latest = message;
}

int eddy__messages_reserve(message_list *list, size_t more) {
  if (more <= list->capacity - list->count)
    return 0;
  size_t capacity = 2 * list->count + more + 15;
  eddy_message *messages = reallocarray(list->messages, capacity, sizeof *messages);
  if (!messages)
    return -ENOMEM;
  list->messages = messages;
  list->capacity = capacity;
  return 0;
}

void eddy__messages_add(message_list *list, eddy_message message) {
  assert(list->count < list->capacity);
  retain(message);
  list->messages[list->count++] = message;
  list->cost += message_cost(message);
}

void eddy__messages_clear(message_list *list) {
  for (size_t i = 0; i < list->count; i++)
    eddy__message_release(list->messages[i]);
  list->count = list->cost = 0;
}

void eddy__messages_free(message_list *list) {
  eddy__messages_clear(list);
  free(list->messages);
  *list = (message_list){0};
}

static int add_run(message_backlog *backlog, shared_bytes *first) {
  message_run *run = malloc(sizeof *run);
  if (!run)
    return -ENOMEM;
  *run = (message_run){.first = first};
  if (backlog->last)
    backlog->last->next = run;
  else
    backlog->first = run;
  backlog->last = run;
  return 0;
}

int eddy__backlog_add(message_backlog *backlog, const eddy_message *messages, size_t count) {
  for (size_t i = 0; i < count; i++) {
    shared_bytes *bytes = bytes_of(messages[i]);
    bool follows = backlog->last && backlog->last->last->next == bytes;
    if (!follows && add_run(backlog, bytes) < 0)
      return -ENOMEM;
    retain(messages[i]);
    backlog->last->last = bytes;
    backlog->count++;
    backlog->cost += message_cost(messages[i]);
  }
  return 0;
}

eddy_message eddy__backlog_first(const message_backlog *backlog) {
  assert(backlog->first);
  const shared_bytes *bytes = backlog->first->first;
  return (eddy_message){bytes->data, bytes->size, bytes->binary};
}

void eddy__backlog_remove_first(message_backlog *backlog) {
  eddy_message removed = eddy__backlog_first(backlog);
  message_run *run = backlog->first;
  if (run->first != run->last) {
    run->first = run->first->next;
  } else {
    backlog->first = run->next;
    if (!backlog->first)
      backlog->last = NULL;
    free(run);
  }
  backlog->count--;
  backlog->cost -= message_cost(removed);
  eddy__message_release(removed);
}

void eddy__backlog_clear(message_backlog *backlog) {
  while (backlog->first)
    eddy__backlog_remove_first(backlog);
}

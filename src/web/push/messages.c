/* Shared messages: the count of references lies just before the bytes. */
#include "messages.h"

#include <assert.h>
#include <eddy/list.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  atomic_size_t references;
  char data[];
} shared_bytes;

static shared_bytes *bytes_of(eddy_message message) {
  return EDDY_CONTAINER(message.data, shared_bytes, data);
}

int eddy__message_share(eddy_message *message) {
  shared_bytes *copy = malloc(sizeof *copy + message->size + 1);
  if (!copy)
    return -ENOMEM;
  atomic_init(&copy->references, 1);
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

static void free_room(message_list *list) {
  if (list->messages)
    free(list->messages - list->removed);
}

int eddy__messages_reserve(message_list *list, size_t more) {
  if (more <= list->capacity - list->count)
    return 0;
  size_t capacity = 2 * list->count + more + 15;
  eddy_message *messages = reallocarray(NULL, capacity, sizeof *messages);
  if (!messages)
    return -ENOMEM;
  if (list->count > 0)
    memcpy(messages, list->messages, list->count * sizeof *messages);
  free_room(list);
  list->messages = messages;
  list->removed = 0;
  list->capacity = capacity;
  return 0;
}

void eddy__messages_add(message_list *list, eddy_message message) {
  assert(list->count < list->capacity);
  atomic_fetch_add_explicit(&bytes_of(message)->references, 1, memory_order_relaxed);
  list->messages[list->count++] = message;
  list->cost += message_cost(message);
}

void eddy__messages_remove_first(message_list *list) {
  assert(list->count > 0);
  eddy_message first = *list->messages++;
  list->removed++;
  list->capacity--;
  list->cost -= message_cost(first);
  eddy__message_release(first);
  if (--list->count == 0)
    eddy__messages_free(list);
}

void eddy__messages_clear(message_list *list) {
  for (size_t i = 0; i < list->count; i++)
    eddy__message_release(list->messages[i]);
  list->count = list->cost = 0;
}

void eddy__messages_free(message_list *list) {
  eddy__messages_clear(list);
  free_room(list);
  *list = (message_list){0};
}

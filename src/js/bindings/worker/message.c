/* Takes a message's parts out of one runtime, and puts them into another. */
#include "engine/runtime.h"
#include "worker.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct message_part part;

static bool take_memory(JSContext *ctx, JSValueConst value, char kind, part *taken) {
  uint8_t *bytes = JS_GetArrayBuffer(ctx, &taken->size, value);
  if (!bytes)
    return false;
  if (kind == 's') {
    eddy__js_shared_memory.sab_dup(NULL, bytes);
    taken->pointer = bytes;
    return true;
  }
  /* Even a transfer copies, because each runtime accounts for its own heap. */
  if (!(taken->pointer = malloc(taken->size + 1))) {
    JS_ThrowOutOfMemory(ctx);
    return false;
  }
  memcpy(taken->pointer, bytes, taken->size);
  return true;
}

static bool take_part(JSContext *ctx, JSValueConst value, char kind, part *taken) {
  if (kind == 'd')
    return JS_ToIndex(ctx, &taken->size, value) == 0;
  if (kind == 'p')
    return (taken->pointer = eddy__js_port_take(ctx, value)) != NULL;
  return take_memory(ctx, value, kind, taken);
}

thread_message *eddy__js_message_new(JSContext *ctx, JSValueConst parts, JSValueConst kinds) {
  size_t count;
  const char *letters = JS_ToCStringLen(ctx, &count, kinds);
  thread_message *message = letters ? calloc(1, sizeof *message + count * sizeof(part)) : NULL;
  if (letters && !message)
    JS_ThrowOutOfMemory(ctx);
  for (size_t i = 0; message && i < count; i++) {
    JSValue value = JS_GetPropertyUint32(ctx, parts, i);
    if (take_part(ctx, value, letters[i], &message->parts[i])) {
      message->parts[message->count++].kind = letters[i];
    } else {
      eddy__js_message_free(message);
      message = NULL;
    }
    JS_FreeValue(ctx, value);
  }
  JS_FreeCString(ctx, letters);
  return message;
}

/* Leaves the part's kind in place if the message must still release it. */
static JSValue give_part(JSContext *ctx, part *given) {
  if (given->kind == 's')
    return JS_NewArrayBuffer(ctx, given->pointer, given->size, NULL, NULL, true);
  if (given->kind == 'b')
    return JS_NewArrayBufferCopy(ctx, given->pointer, given->size);
  char kind = given->kind;
  given->kind = 0;
  return kind == 'p' ? eddy__js_port_new(ctx, given->pointer) : JS_NewInt32(ctx, (int)given->size);
}

JSValue eddy__js_message_open(JSContext *ctx, thread_message *message) {
  JSValue parts = JS_NewArray(ctx);
  for (size_t i = 0; i < message->count && !JS_IsException(parts); i++) {
    JSValue value = give_part(ctx, &message->parts[i]);
    if (JS_IsException(value) || JS_SetPropertyUint32(ctx, parts, i, value) < 0) {
      JS_FreeValue(ctx, parts);
      parts = JS_EXCEPTION;
    }
  }
  eddy__js_message_free(message);
  return parts;
}

/* Adds to `unread` the messages that wait at its ports, as a chain of those has no bound. */
static void free_one(thread_message *message, eddy_link *unread) {
  for (part *each = message->parts; each < message->parts + message->count; each++) {
    if (each->kind == 's')
      eddy__js_shared_memory.sab_free(NULL, each->pointer);
    else if (each->kind == 'p')
      eddy__js_end_abandon(each->pointer, unread);
    else if (each->kind == 'd')
      close((int)each->size);
    else if (each->kind)
      free(each->pointer);
  }
  free(message);
}

void eddy__js_messages_free(eddy_link *list) {
  for (eddy_link *link; (link = eddy_list_pop(list));)
    free_one(EDDY_CONTAINER(link, thread_message, link), list);
}

void eddy__js_message_free(thread_message *message) {
  eddy_link unread;
  eddy_list_init(&unread);
  free_one(message, &unread);
  eddy__js_messages_free(&unread);
}

#include "loop.h"

#include <eddy/lowlevel/resource.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct eddy_error {
  atomic_size_t references;
  int code;
  const char *message; /* static, or right after this struct */
  union {
    const char *site;
    eddy_error *next_dead; /* while it is being freed */
  };
  eddy_error *cause;
  eddy_error **others;
  size_t other_count, other_capacity;
};

THREAD_LOCAL const char *eddy_site;
THREAD_LOCAL eddy_error *eddy__error;

/* Never written, and never freed. */
static eddy_error out_of_memory = {.code = -ENOMEM, .message = "Cannot allocate memory"};

static eddy_error *allocate(int code, eddy_error *cause, size_t message_size) {
  eddy_error *error = malloc(sizeof *error + message_size);
  if (!error) {
    eddy_error_release(cause);
    return &out_of_memory;
  }
  *error = (eddy_error){.references = 1, .code = code, .site = eddy_site, .cause = cause};
  return error;
}

static eddy_error *format_error(int code, eddy_error *cause, const char *format, va_list values) {
  va_list again;
  va_copy(again, values);
  char text[256];
  int length = vsnprintf(text, sizeof text, format, values);
  size_t size = length < 0 ? 1 : (size_t)length + 1;
  eddy_error *error = allocate(code, cause, size);
  if (error != &out_of_memory) {
    char *message = (char *)(error + 1);
    if (size <= sizeof text)
      memcpy(message, text, size - 1);
    else
      (void)vsnprintf(message, size, format, again);
    message[size - 1] = '\0';
    error->message = message;
  }
  va_end(again);
  return error;
}

/* A forgotten minus sign, or an errno of 0, must not turn a failure into a success. */
static int as_failure(int code) { return code < 0 ? code : code > 0 ? -code : -EINVAL; }

eddy_error *(eddy_error_new)(int code, eddy_error *cause, const char *format, ...) {
  va_list values;
  va_start(values, format);
  eddy_error *error = format_error(as_failure(code), cause, format, values);
  va_end(values);
  return error;
}

int(eddy_fail)(int code, const char *format, ...) {
  va_list values;
  va_start(values, format);
  code = as_failure(code);
  eddy_rethrow(format_error(code, NULL, format, values));
  va_end(values);
  return code;
}

int eddy_wrap(int code, const char *format, ...) {
  if (code >= 0)
    return code;
  va_list values;
  va_start(values, format);
  eddy_rethrow(format_error(code, eddy_error_take(code), format, values));
  va_end(values);
  return code;
}

eddy_error *eddy_error_swap(eddy_error *error) {
  eddy_error *previous = eddy__error;
  eddy__error = error;
  return previous;
}

static void forget_error(void) { eddy_error_release(eddy_error_swap(NULL)); }

int eddy_rethrow(eddy_error *error) {
  /* A thread may end with an error that it never took. */
  eddy__sys_at_thread_end(forget_error);
  eddy_error_release(eddy_error_swap(error));
  return error->code;
}

eddy_error *eddy_error_take(int code) {
  eddy_error *error = eddy_error_swap(NULL);
  if (error && error->code == code)
    return error;
  eddy_error_release(error);
  error = allocate(code, NULL, 0);
  if (error != &out_of_memory)
    error->message = eddy__sys_error_text(code);
  return error;
}

static bool append_other(eddy_error *error, eddy_error *other) {
  if (error->other_count == error->other_capacity) {
    size_t capacity = error->other_capacity ? error->other_capacity * 2 : 4;
    eddy_error **others = reallocarray(error->others, capacity, sizeof(eddy_error *));
    if (!others)
      return false;
    error->others = others;
    error->other_capacity = capacity;
  }
  error->others[error->other_count++] = eddy_error_retain(other);
  return true;
}

/* Returns an equal error that nobody else can see, or NULL. */
static eddy_error *copy(eddy_error *error) {
  eddy_error *own =
      eddy_error_new(error->code, eddy_error_retain(error->cause), "%s", error->message);
  if (own == &out_of_memory)
    return NULL;
  own->site = error->site;
  for (size_t i = 0; i < error->other_count; i++)
    append_other(own, error->others[i]);
  return own;
}

eddy_error *eddy_error_add(eddy_error *error, eddy_error *other) {
  if (!error || !other)
    return error ? error : other;
  /* A cancellation may be dropped on its way up, so it must not carry a real failure. */
  if (error->code == -ECANCELED && other->code != -ECANCELED)
    return eddy_error_add(other, error);
  if (error != other) {
    eddy_error *own = atomic_load(&error->references) == 1 ? error : copy(error);
    if (own && own != error) {
      eddy_error_release(error);
      error = own;
    }
    if (own)
      append_other(own, other);
  }
  eddy_error_release(other);
  return error;
}

eddy_error *eddy_error_retain(eddy_error *error) {
  eddy_check_alive(error);
  if (error && error != &out_of_memory)
    atomic_fetch_add_explicit(&error->references, 1, memory_order_relaxed);
  return error;
}

/* Drops a reference, and adds `error` to the list `*dead` if that was the last. */
static void drop_reference(eddy_error *error, eddy_error **dead) {
  if (!error || error == &out_of_memory || atomic_fetch_sub(&error->references, 1) > 1)
    return;
  error->next_dead = *dead;
  *dead = error;
}

/* Neither this nor printing recurses: errors nest as deep as scopes do, and stacks are small. */
void eddy_error_release(eddy_error *error) {
  eddy_check_alive(error);
  eddy_error *dead = NULL;
  drop_reference(error, &dead);
  while ((error = dead)) {
    dead = error->next_dead;
    drop_reference(error->cause, &dead);
    for (size_t i = 0; i < error->other_count; i++)
      drop_reference(error->others[i], &dead);
    free(error->others);
    free(error);
  }
}

int eddy_error_code(const eddy_error *error) { return EDDY_ALIVE(error)->code; }

const char *eddy_error_message(const eddy_error *error) { return EDDY_ALIVE(error)->message; }

const char *eddy_error_site(const eddy_error *error) {
  return EDDY_ALIVE(error)->site ?: "an unknown place";
}

eddy_error *eddy_error_cause(const eddy_error *error) { return EDDY_ALIVE(error)->cause; }

eddy_error *eddy_error_other(const eddy_error *error, size_t index) {
  return index < EDDY_ALIVE(error)->other_count ? error->others[index] : NULL;
}

typedef struct line {
  const eddy_error *error;
  const char *label;
  unsigned depth;
  bool is_cause;
} line;

/* The lines that are still to be printed, last first. */
typedef struct line_stack {
  line *lines;
  size_t count, capacity;
} line_stack;

/* Deeper lines state their depth, so that the text does not grow with its square. */
static void print_line(line item, FILE *file) {
  enum { MOST_INDENTS = 32 };
  const eddy_error *error = item.error;
  (void)fprintf(file, "%*s", 2 * (int)MIN(item.depth, MOST_INDENTS), "");
  if (item.depth > MOST_INDENTS)
    (void)fprintf(file, "[depth %u] ", item.depth);
  (void)fprintf(file, "%s: %s (%s)%s%s\n", item.label, error->message, eddy_code_name(error->code),
                error->site ? " at " : "", error->site ?: "");
}

static bool push_line(line_stack *stack, line item) {
  if (stack->count == stack->capacity) {
    size_t capacity = stack->capacity ? stack->capacity * 2 : 8;
    line *lines = reallocarray(stack->lines, capacity, sizeof *lines);
    if (!lines)
      return false;
    *stack = (line_stack){lines, stack->count, capacity};
  }
  stack->lines[stack->count++] = item;
  return true;
}

/* Moves `item` on to the line after it, or returns false. Below an error come the others beside
 * it, and then its causes, which all stand at one depth. A plain chain needs no memory. */
static bool next_line(line_stack *stack, line *item, FILE *file) {
  const eddy_error *error = item->error;
  line cause = {error->cause, "caused by", item->depth + !item->is_cause, true};
  if (error->cause && !error->other_count) {
    *item = cause;
    return true;
  }
  bool room = !error->cause || push_line(stack, cause);
  for (size_t i = error->other_count; room && i-- > 0;)
    room = push_line(stack, (line){error->others[i], "also", item->depth + 1, false});
  if (!room)
    (void)fputs("  and more, which there is no memory to list\n", file);
  if (!stack->count)
    return false;
  *item = stack->lines[--stack->count];
  return true;
}

void eddy_error_print(const eddy_error *error, FILE *file) {
  line_stack stack = {0};
  line item = {error, "error", 0, false};
  eddy__sys_stdio_lock(file);
  for (bool more = error != NULL; more; more = next_line(&stack, &item, file))
    print_line(item, file);
  eddy__sys_stdio_unlock(file);
  free(stack.lines);
}

const char *eddy_code_name(int code) { return eddy__sys_error_name(code) ?: "UNKNOWN"; }

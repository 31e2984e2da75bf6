#include "loop.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct eddy_error {
  atomic_size_t references;
  int code;
  const char *message; /* static, or right after this struct */
  const char *site;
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

eddy_error *(eddy_error_new)(int code, eddy_error *cause, const char *format, ...) {
  va_list values;
  va_start(values, format);
  eddy_error *error = format_error(code, cause, format, values);
  va_end(values);
  return error;
}

int(eddy_fail)(int code, const char *format, ...) {
  va_list values;
  va_start(values, format);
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

static pthread_key_t thread_end;

static void forget_error(void *unused) { eddy_error_release(eddy_error_swap(NULL)); }

static void watch_thread_ends(void) { pthread_key_create(&thread_end, forget_error); }

int eddy_rethrow(eddy_error *error) {
  /* A thread may end with an error that it never took. */
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_thread_ends);
  pthread_setspecific(thread_end, &thread_end);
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
    error->message = strerrordesc_np(-code) ?: "Unknown error";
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
  if (error && error != &out_of_memory)
    atomic_fetch_add_explicit(&error->references, 1, memory_order_relaxed);
  return error;
}

void eddy_error_release(eddy_error *error) {
  while (error && error != &out_of_memory && atomic_fetch_sub(&error->references, 1) == 1) {
    eddy_error *cause = error->cause;
    for (size_t i = 0; i < error->other_count; i++)
      eddy_error_release(error->others[i]);
    free(error->others);
    free(error);
    error = cause;
  }
}

int eddy_error_code(const eddy_error *error) { return error->code; }

const char *eddy_error_message(const eddy_error *error) { return error->message; }

const char *eddy_error_site(const eddy_error *error) { return error->site ?: "an unknown place"; }

eddy_error *eddy_error_cause(const eddy_error *error) { return error->cause; }

eddy_error *eddy_error_other(const eddy_error *error, size_t index) {
  return index < error->other_count ? error->others[index] : NULL;
}

static void print_chain(const eddy_error *error, const char *label, int indent, FILE *file) {
  for (int depth = indent; error; error = error->cause, label = "caused by", depth = indent + 2) {
    (void)fprintf(file, "%*s%s: %s (%s)%s%s\n", depth, "", label, error->message,
                  eddy_code_name(error->code), error->site ? " at " : "", error->site ?: "");
    for (size_t i = 0; i < error->other_count; i++)
      print_chain(error->others[i], "also", depth + 2, file);
  }
}

void eddy_error_print(const eddy_error *error, FILE *file) {
  flockfile(file);
  print_chain(error, "error", 0, file);
  funlockfile(file);
}

const char *eddy_code_name(int code) {
  return (code < 0 ? strerrorname_np(-code) : NULL) ?: "UNKNOWN";
}

/* Calls between a host and its scripts. Link libeddy-js.
 *
 *     static int add(eddy_js_invocation *call, void *data) {
 *       double sum = eddy_js_argument(call, 0).number + eddy_js_argument(call, 1).number;
 *       return eddy_js_return(call, eddy_js_number(sum));
 *     }
 *
 *     eddy_js_expose(js, "game.add", add, NULL);
 *     eddy_promise *score = eddy_js_call(js, "game.score", NULL, 0);
 *
 * Values cross as copies, so neither side keeps anything of the other's. */
#ifndef EDDY_JS_HOST_H
#define EDDY_JS_HOST_H

#include <eddy/js.h>
#include <eddy/promise.h>
#include <string.h>

EDDY_BEGIN_DECLS

typedef enum eddy_js_type {
  EDDY_JS_UNDEFINED,
  EDDY_JS_NULL,
  EDDY_JS_BOOLEAN, /* `number` is 0 or 1 */
  EDDY_JS_NUMBER,
  EDDY_JS_STRING, /* `data` is UTF-8 */
  EDDY_JS_BYTES,  /* from an ArrayBuffer or any view of one; to a Buffer */
  EDDY_JS_JSON,   /* `data` is the JSON text of any other object or array */
} eddy_js_type;

/* It only borrows `data`. In a value from a script, `data` is never NULL and has a NUL after `size`
 * bytes, and what the type does not use is 0 or empty. A function, symbol or BigInt cannot cross,
 * and is a TypeError. */
typedef struct eddy_js_value {
  eddy_js_type type;
  double number;
  const char *data;
  size_t size;
} eddy_js_value;

/* These return a value of their type. */
static inline eddy_js_value eddy_js_boolean(bool truth) {
  eddy_js_value value = {EDDY_JS_BOOLEAN, truth ? 1.0 : 0.0, NULL, 0};
  return value;
}

static inline eddy_js_value eddy_js_number(double number) {
  eddy_js_value value = {EDDY_JS_NUMBER, number, NULL, 0};
  return value;
}

static inline eddy_js_value eddy_js_string(const char *text) {
  eddy_js_value value = {EDDY_JS_STRING, 0, text, strlen(text)};
  return value;
}

static inline eddy_js_value eddy_js_bytes(const void *data, size_t size) {
  eddy_js_value value = {EDDY_JS_BYTES, 0, (const char *)data, size};
  return value;
}

static inline eddy_js_value eddy_js_json(const char *text) {
  eddy_js_value value = {EDDY_JS_JSON, 0, text, strlen(text)};
  return value;
}

/* --- From JavaScript to C --- */

/* One call of an exposed function. It lasts until that returns. */
typedef struct eddy_js_invocation eddy_js_invocation;

/* A negative return throws an Error with the failure's message, `code` and `errno`. The function
 * runs outside any task, and work that it starts is cancelled with the runtime's own. */
typedef int eddy_js_function(eddy_js_invocation *call, void *data);

/* Gives scripts `function` under a global name, such as "draw" or "game.screen.draw", and makes the
 * objects on the way. It is never called once the script has ended or eddy_js_free() was called.
 * Fails with -EINVAL if the name cannot be set, -EPERM in a task, -ECANCELED or -ENOMEM. */
int eddy_js_expose(eddy_js *js, const char *name, eddy_js_function *function, void *data);

/* Returns how many arguments the script gave. */
size_t eddy_js_argument_count(const eddy_js_invocation *call);

/* Borrows an argument. Those past the last are undefined. */
eddy_js_value eddy_js_argument(const eddy_js_invocation *call, size_t index);

/* Makes a copy of `value` the result, which is otherwise undefined. JSON that does not parse throws
 * in the script. Returns 0, for the function to return. */
int eddy_js_return(eddy_js_invocation *call, eddy_js_value value);

/* Says what a promise's value is to a script. What it returns may point into that value. */
typedef eddy_js_value eddy_js_converter(eddy_value value);

/* Makes the result a promise that follows `promise`, and uses up the reference. Without `convert`,
 * the script gets the value's `number`. Returns 0, for the function to return. */
int eddy_js_return_promise(eddy_js_invocation *call, eddy_promise *promise,
                           eddy_js_converter *convert);

/* --- From C to JavaScript --- */

/* Has the loop call the function with a global name, such as "game.update", as a callback of its
 * own. Calls run in order, and the arguments are copied. It may be used in a task.
 *
 * Returns a promise of the result, which is awaited first if it is a promise. Its value points to
 * an eddy_js_value. What the function throws rejects it, as js.h describes at `on_uncaught`. It is
 * cancelled if the script ends first, or if nothing is left that could settle the result. */
eddy_promise *eddy_js_call(eddy_js *js, const char *name, const eddy_js_value *arguments,
                           size_t count);
#define eddy_js_call(...) EDDY_SITED(eddy_js_call, __VA_ARGS__)

EDDY_END_DECLS

#endif

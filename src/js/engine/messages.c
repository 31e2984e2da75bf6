/* V8's words for the engine's commonest errors, which programs print and sometimes match. */
#include "engine/runtime.h"

#include <stdio.h>

#define LONGEST_MESSAGE 256

/* The engine's message is `start`, perhaps a name, and `end`. The replacement gets the name. */
static const struct rewording {
  const char *start, *end, *replacement, *class;
} REWORDINGS[] = {
    {"cannot read property ", " of null", "Cannot read properties of null (reading %.*s)", NULL},
    {"cannot read property ", " of undefined", "Cannot read properties of undefined (reading %.*s)",
     NULL},
    {"cannot set property ", " of null", "Cannot set properties of null (setting %.*s)", NULL},
    {"cannot set property ", " of undefined", "Cannot set properties of undefined (setting %.*s)",
     NULL},
    {"'", "' is not defined", "%.*s is not defined", NULL},
    {"cannot convert symbol to string", "", "Cannot convert a Symbol value to a string", NULL},
    {"", " is not initialized", "Cannot access '%.*s' before initialization", NULL},
    {"cannot convert to object", "", "Cannot convert undefined or null to object", NULL},
    {"invalid array length", "", "Invalid array length", NULL},
    {"Date value is NaN", "", "Invalid time value", NULL},
    {"expecting hex digit", "", "URI malformed", NULL},
    {"malformed UTF-8", "", "URI malformed", NULL},
    {"empty array", "", "Reduce of empty array with no initial value", NULL},
    {"circular reference", "", "Converting circular structure to JSON", NULL},
    {"stack overflow", "", "Maximum call stack size exceeded", "RangeError"},
};

static void change_class(JSContext *ctx, JSValueConst error, const char *name) {
  JSValue global = JS_GetGlobalObject(ctx);
  JSValue class = JS_GetPropertyStr(ctx, global, name);
  JSValue prototype = JS_GetPropertyStr(ctx, class, "prototype");
  JS_SetPrototype(ctx, error, prototype);
  JS_FreeValue(ctx, prototype);
  JS_FreeValue(ctx, class);
  JS_FreeValue(ctx, global);
}

void eddy__js_reword(JSContext *ctx, JSValueConst error, const char *message) {
  for (int i = 0; i < JS_COUNT(REWORDINGS); i++) {
    const struct rewording *each = &REWORDINGS[i];
    size_t before = strlen(each->start);
    int name_size = (int)(strlen(message) - before - strlen(each->end));
    if (name_size < 0 || strncmp(message, each->start, before) != 0 ||
        strcmp(message + before + name_size, each->end) != 0)
      continue;
    char text[LONGEST_MESSAGE];
    snprintf(text, sizeof text, each->replacement, name_size, message + before);
    JS_SetPropertyStr(ctx, error, "message", JS_NewString(ctx, text));
    if (each->class)
      change_class(ctx, error, each->class);
    return;
  }
}

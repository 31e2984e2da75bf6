/* Tells diagnosis where in a script things happen. Finding the running line takes a whole stack
 * trace, so unless exact sites are wanted, only what is slow anyway pays for one. */
#include "bindings/timers/scheduled.h"
#include "engine/mend.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIB_PREFIX "node:"
#define URL_PREFIX "file://"

static eddy_js *owner_of(eddy_script *script) { return EDDY_CONTAINER(script, eddy_js, script); }

/* An ES module is named by a URL, whose escapes a user would not know for a space or an accent. */
static void copy_path(char path[PATH_MAX], const char *file, size_t size) {
  bool is_url = strncmp(file, URL_PREFIX, strlen(URL_PREFIX)) == 0;
  size_t length = 0;
  for (size_t at = is_url ? strlen(URL_PREFIX) : 0; at < size && length < PATH_MAX - 1; at++) {
    char byte = file[at];
    if (is_url && byte == '%' && at + 2 < size) {
      byte = (char)strtol((char[]){file[at + 1], file[at + 2], '\0'}, NULL, 16);
      at += 2;
    }
    path[length++] = byte;
  }
  path[length] = '\0';
}

/* Returns "FILE:LINE" to keep, relative to the first working folder, or NULL for a file of lib. */
static const char *keep_site(eddy_js *js, const char *file, size_t size, long line) {
  if (strncmp(file, LIB_PREFIX, strlen(LIB_PREFIX)) == 0)
    return NULL;
  if (!js->folder) {
    char folder[PATH_MAX];
    js->folder = eddy_site_keep(getcwd(folder, sizeof folder) ?: "") ?: "";
  }
  char whole[PATH_MAX];
  copy_path(whole, file, size);
  const char *path = whole;
  size_t skipped = strlen(js->folder);
  if (skipped && strncmp(path, js->folder, skipped) == 0 && path[skipped] == '/')
    path += skipped + 1;
  char site[PATH_MAX + sizeof ":-9223372036854775808"];
  snprintf(site, sizeof site, "%s:%ld", path, line);
  return eddy_site_keep(site);
}

/* A frame is "    at NAME (FILE:LINE:COLUMN)", unless it is native. */
static const char *site_of_frame(eddy_js *js, const char *frame, size_t size) {
  const char *file = memmem(frame, size, " (", strlen(" ("));
  const char *column = file ? memrchr(file, ':', frame + size - file) : NULL;
  const char *line = column ? memrchr(file, ':', column - file) : NULL;
  if (!line)
    return NULL;
  file += strlen(" (");
  return keep_site(js, file, line - file, strtol(line + 1, NULL, 10));
}

/* Takes over `value`. A failure here is none of the script's business. */
static const char *quiet_text(JSContext *ctx, JSValue value) {
  const char *text = JS_IsString(value) ? JS_ToCString(ctx, value) : NULL;
  if (!text && (JS_IsString(value) || JS_IsException(value)))
    JS_FreeValue(ctx, JS_GetException(ctx));
  JS_FreeValue(ctx, value);
  return text;
}

const char *eddy__js_running_frames(eddy_js *js) {
  if (js->stopped || JS_HasException(js->ctx))
    return NULL;
  return quiet_text(js->ctx, eddy__js_raw_trace(js));
}

const char *eddy__js_site_among(eddy_js *js, const char *frames) {
  const char *site = NULL;
  for (const char *frame = frames; frame && *frame && !site;) {
    size_t size = strcspn(frame, "\n");
    site = site_of_frame(js, frame, size);
    frame += size + (frame[size] != '\0');
  }
  return site;
}

const char *eddy__js_running_site(eddy_js *js) {
  const char *frames = eddy__js_running_frames(js), *site = eddy__js_site_among(js, frames);
  JS_FreeCString(js->ctx, frames);
  return site;
}

void eddy__js_mark_site(JSContext *ctx) {
  eddy_site_set(eddy__js_running_site(eddy__js_of(ctx)) ?: eddy_site);
}

/* Getters that the mend function_places hides from scripts. */
JS_BORROW(JSValue, js_function_proto_fileName, JSContext *ctx, JSValueConst function);
JS_BORROW(JSValue, js_function_proto_lineNumber, JSContext *ctx, JSValueConst function, int column);

static const char *definition_of(eddy_js *js, JSValueConst function) {
  JSContext *ctx = js->ctx;
  const char *file = quiet_text(ctx, JS_ENGINE(js_function_proto_fileName)(ctx, function));
  if (!file)
    return NULL;
  JSValue line = JS_ENGINE(js_function_proto_lineNumber)(ctx, function, false);
  bool known = JS_VALUE_GET_TAG(line) == JS_TAG_INT;
  const char *site = known ? keep_site(js, file, strlen(file), JS_VALUE_GET_INT(line)) : NULL;
  JS_FreeValue(ctx, line);
  JS_FreeCString(ctx, file);
  return site;
}

static bool is_scheduled_call(const eddy_js *js, const eddy_runnable *runnable) {
  static const char *const NAMES[] = {"setTimeout", "setInterval", "setImmediate", "nextTick"};
  for (int i = 0; i < JS_COUNT(NAMES) && runnable->context == &js->context; i++) {
    if (strcmp(runnable->type->name, NAMES[i]) == 0)
      return true;
  }
  return false;
}

static const char *site_of(eddy_script *script, const eddy_runnable *runnable) {
  eddy_js *js = owner_of(script);
  const js_scheduled *call = (const js_scheduled *)runnable;
  if (!is_scheduled_call(js, runnable) || call->exact_site || !JS_IsObject(call->callback.function))
    return runnable->site;
  return definition_of(js, call->callback.function) ?: runnable->site;
}

static bool postpones(eddy_script *script, const eddy_runnable *runnable) {
  const eddy_js *js = owner_of(script);
  return js->holding && runnable->context == &js->context &&
         strcmp(runnable->type->name, "nextTick") == 0;
}

static bool print_stack(eddy_script *script, FILE *out) {
  enum { MOST_FRAMES = 32 };
  eddy_js *js = owner_of(script);
  /* The engine may be in the middle of anything, so let it do no more than it must. */
  JS_UpdateStackTop(js->rt);
  JS_SetGCThreshold(js->rt, SIZE_MAX);
  JS_SetInterruptHandler(js->rt, NULL, NULL);
  js->heap_limit = SIZE_MAX / 2;
  const char *frames = quiet_text(js->ctx, eddy__js_raw_trace(js));
  char *text = NULL;
  size_t size = 0;
  FILE *lines = frames ? open_memstream(&text, &size) : NULL;
  if (!lines)
    return false;
  eddy__js_write_frames(frames, MOST_FRAMES, lines);
  fclose(lines);
  if (size)
    fprintf(out, "%s\n", text + strlen("\n"));
  free(text);
  return size;
}

bool eddy__js_sites_attach(eddy_js *js) {
  js->script = (eddy_script){site_of, postpones, print_stack, false};
  return eddy_script_attach(&js->script) == 0;
}

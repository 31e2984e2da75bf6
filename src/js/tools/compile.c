/* A build tool, run by pack.js. Reads file names and sources from standard input, each ended by a
 * zero byte, and writes each one's bytecode to standard output, after its 32-bit size. */
#include <quickjs/quickjs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static void print_property(JSContext *ctx, JSValueConst error, const char *name) {
  JSValue value = JS_GetPropertyStr(ctx, error, name);
  const char *text = JS_ToCString(ctx, value);
  fprintf(stderr, "%s\n", text ?: "");
  JS_FreeCString(ctx, text);
  JS_FreeValue(ctx, value);
}

static bool compile(JSContext *ctx, const char *name, const char *source) {
  JSValue code = JS_Eval(ctx, source, strlen(source), name, JS_EVAL_FLAG_COMPILE_ONLY);
  size_t size = 0;
  uint8_t *bytes =
      JS_IsException(code) ? NULL : JS_WriteObject(ctx, &size, code, JS_WRITE_OBJ_BYTECODE);
  JS_FreeValue(ctx, code);
  if (!bytes) {
    JSValue error = JS_GetException(ctx);
    fprintf(stderr, "cannot compile %s\n", name);
    print_property(ctx, error, "message");
    print_property(ctx, error, "stack");
    JS_FreeValue(ctx, error);
    return false;
  }
  uint32_t header = size;
  bool written = fwrite(&header, sizeof header, 1, stdout) && fwrite(bytes, size, 1, stdout);
  js_free(ctx, bytes);
  return written;
}

int main(void) {
  JSRuntime *rt = JS_NewRuntime();
  JSContext *ctx = JS_NewContext(rt);
  JS_SetStripInfo(rt, JS_STRIP_SOURCE);
  char *name = NULL, *source = NULL;
  size_t name_capacity = 0, source_capacity = 0;
  bool compiled = true;
  while (compiled && getdelim(&name, &name_capacity, '\0', stdin) > 0)
    compiled = getdelim(&source, &source_capacity, '\0', stdin) > 0 && compile(ctx, name, source);
  free(name);
  free(source);
  JS_FreeContext(ctx);
  JS_FreeRuntime(rt);
  return compiled && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

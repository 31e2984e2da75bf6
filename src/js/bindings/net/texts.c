/* Runs of arguments that are strings or absent. */
#include "net.h"

bool eddy__js_texts_read(JSContext *ctx, JSValueConst *argv, int count, const char **texts) {
  bool read = true;
  for (int i = 0; i < count; i++) {
    texts[i] = JS_IsString(argv[i]) ? JS_ToCString(ctx, argv[i]) : NULL;
    read = read && (texts[i] || !JS_IsString(argv[i]));
  }
  return read;
}

void eddy__js_texts_free(JSContext *ctx, int count, const char **texts) {
  for (int i = 0; i < count; i++)
    JS_FreeCString(ctx, texts[i]);
}

/* How eddy changes what QuickJS does, without a copy of its source.
 *
 * Each fault of the engine has one file in mends/, which opens with the reason for it, and a script
 * of the same name in tests/js/mends. A mend replaces a built-in through the public API, with
 * JS_MEND. Only where that cannot work does it redirect one of the engine's functions. The host's
 * own hooks, such as those for stack traces, use the same redirection.
 *
 * tools/redirect.js finds these macros at the start of a line in engine/, so there is no list to
 * keep. What they name is private to the engine, which is why its version is pinned. */
#ifndef EDDY_JS_MEND_H
#define EDDY_JS_MEND_H

#include "engine/runtime.h"

/* Begins a function that mends the built-ins of each new realm, before any script has run in it.
 * It returns false if it threw. Every start pays for it, so it should only define properties. */
#define JS_MEND(name) bool eddy__js_mend_##name(JSContext *ctx)

/* The engine's own function, once JS_BORROW or JS_REDIRECT has declared it. */
#define JS_ENGINE(name) eddy__js_engine_##name

/* The function that JS_REDIRECT puts in its place. */
#define JS_REDIRECTED(name) eddy__js_redirect_##name

/* Declares a function of the engine, even a static one, to be called as JS_ENGINE(name). */
#define JS_BORROW(result, name, ...) result JS_ENGINE(name)(__VA_ARGS__)

/* Begins a function that the engine calls, and has in its tables, in place of its own `name`.
 *
 * That does not reach copies which the compiler has inlined or cloned, nor a static function's
 * calls to itself. A static function must itself call through a pointer or out of the engine,
 * directly or not: otherwise its callers may count on the registers that it leaves alone. */
#define JS_REDIRECT(result, name, ...)                                                             \
  JS_BORROW(result, name, __VA_ARGS__);                                                            \
  __attribute__((visibility("hidden"))) result JS_REDIRECTED(name)(__VA_ARGS__)

#endif

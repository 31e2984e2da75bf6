/* QuickJS lacks a few hooks that a Node host needs. So cmake/quickjs-hooks.cmake points the calls
 * that the engine makes to some of its own functions at the ones here, which call the originals.
 * Each has a test that fails if a new release of the engine stops making that call. */
#ifndef EDDY_JS_HOOKS_H
#define EDDY_JS_HOOKS_H

#include "engine/runtime.h"

#define JS_HOOK(function) eddy__js_hook_##function

/* Stores an error's trace, among much else. See stack.c. */
__typeof__(JS_DefinePropertyValue) JS_HOOK(JS_DefinePropertyValue);

/* Takes over the failure of a module's body, without marking its promise as handled. */
__typeof__(JS_PromiseResult) JS_HOOK(JS_PromiseResult);

/* Make the functions that stand for a then() or await, and queue their jobs. See continuations.c.
 */
__typeof__(JS_NewObjectProtoClass) JS_HOOK(JS_NewObjectProtoClass);
__typeof__(JS_EnqueueJob) JS_HOOK(JS_EnqueueJob);

/* Applies <, <=, > or >= to a BigInt and a BigInt or number, and takes over both. The first is the
 * engine's, and the second the mended one. The engine's call is direct, so the hook is hidden. */
int eddy__js_compare_bigint(JSContext *ctx, int operation, JSValue a, JSValue b);
__typeof__(eddy__js_compare_bigint) eddy__js_order_bigint;
__attribute__((visibility("hidden"))) __typeof__(eddy__js_compare_bigint)
    JS_HOOK(js_compare_bigint);

#endif

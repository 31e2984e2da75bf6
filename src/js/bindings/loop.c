/* binding:loop: ticks, microtasks, async frames, the clock, and control of requests by id. */
#include "timers/scheduled.h"

static void cancel_tick(eddy_runnable *runnable) {
  js_scheduled *tick = (js_scheduled *)runnable;
  eddy_runnable_close(runnable);
  eddy__js_scheduled_free(tick->js->rt, tick);
}

static int run_tick(eddy_runnable *runnable) {
  js_scheduled *tick = (js_scheduled *)runnable;
  if (tick->js->holding) {
    eddy_list_push(&tick->js->held_ticks, &runnable->link);
    return 0;
  }
  eddy_runnable_close(runnable);
  eddy__js_scheduled_call(tick);
  eddy__js_scheduled_free(tick->js->rt, tick);
  return 0;
}

static JSValue queue_tick(JSContext *ctx, int argc, JSValueConst *argv, bool internal) {
  static const eddy_runnable_type TICK = {"nextTick", run_tick, cancel_tick, false};
  js_scheduled *tick = eddy__js_scheduled_new(ctx, sizeof *tick, 0, argv[0], argc - 1, argv + 1);
  if (!tick)
    return JS_EXCEPTION;
  eddy_runnable_open(&tick->runnable, &TICK, &tick->js->context);
  tick->runnable.internal = internal;
  eddy_runnable_schedule(&tick->runnable, EDDY_PHASE_TICKS);
  return JS_UNDEFINED;
}

JS_FUNCTION(next_tick) { return queue_tick(ctx, argc, argv, false); }

static JSValue queue_internal_tick(JSContext *ctx, int argc, JSValueConst *argv) {
  return queue_tick(ctx, argc, argv, true);
}

/* Calls a function of lib once all microtasks have run, as a tick from a microtask is. Diagnosis
 * shows neither step. */
JS_FUNCTION(after_microtasks) {
  return JS_EnqueueJob(ctx, queue_internal_tick, 1, argv) < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

static JSValue run_microtask(JSContext *ctx, int argc, JSValueConst *argv) {
  eddy__js_call(eddy__js_of(ctx), &(js_callback){argv[0], argv[1]}, JS_UNDEFINED, 0, NULL);
  return JS_UNDEFINED;
}

JS_FUNCTION(queue_microtask) {
  if (!eddy__js_check_callback(ctx, argv[0]))
    return JS_EXCEPTION;
  JSValueConst arguments[] = {argv[0], eddy__js_of(ctx)->frame};
  int argument_count = JS_COUNT(arguments);
  int result = eddy__js_of(ctx)->script.exact_sites
                   ? eddy__js_enqueue_sited(ctx, JS_QUEUED_MICROTASK, NULL, run_microtask,
                                            argument_count, arguments)
                   : JS_EnqueueJob(ctx, run_microtask, argument_count, arguments);
  return result < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

JS_FUNCTION(get_frame) { return JS_DupValue(ctx, eddy__js_of(ctx)->frame); }

JS_FUNCTION(swap_frame) {
  eddy_js *js = eddy__js_of(ctx);
  JSValue old = js->frame;
  js->frame = JS_DupValue(ctx, argv[0]);
  return old;
}

/* Returns the kind of each piece of work that keeps the loop alive for the script. */
JS_FUNCTION(pending_work) {
  JSValue names = JS_NewArray(ctx);
  uint32_t count = 0;
  EDDY_LIST_EACH (link, &eddy__js_of(ctx)->context.runnables) {
    const eddy_runnable *runnable = EDDY_CONTAINER(link, eddy_runnable, member);
    if (runnable->referenced)
      JS_SetPropertyUint32(ctx, names, count++, JS_NewString(ctx, eddy_runnable_name(runnable)));
  }
  return names;
}

/* For lib, where it opens something after the script's frames have gone. Without an argument, it
 * makes the running line the site of what is opened next, and returns that for a later call. */
JS_FUNCTION(mark_site) {
  if (!JS_IsString(argv[0])) {
    eddy__js_mark_site(ctx);
    return eddy_site ? JS_NewString(ctx, eddy_site) : JS_UNDEFINED;
  }
  const char *site = JS_ToCString(ctx, argv[0]);
  if (!site)
    return JS_EXCEPTION;
  eddy_site_set(eddy_site_keep(site));
  JS_FreeCString(ctx, site);
  return JS_UNDEFINED;
}

JS_FUNCTION(now) {
  return JS_NewFloat64(ctx, (double)(eddy_now() - eddy__js_of(ctx)->origin) / EDDY_MS(1));
}

JS_FUNCTION(hrtime) { return JS_NewBigInt64(ctx, eddy_now()); }

JS_FUNCTION(collect_garbage) {
  eddy__js_collect(eddy__js_of(ctx));
  return JS_UNDEFINED;
}

enum { CANCEL, REF, UNREF };

static JSValue control(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int what) {
  eddy_id id;
  if (JS_ToBigInt64(ctx, &id, argv[0]) < 0)
    return JS_EXCEPTION;
  int result = what == CANCEL ? eddy_cancel(id) : what == REF ? eddy_ref(id) : eddy_unref(id);
  return JS_NewBool(ctx, result == 0);
}

JS_BINDING(loop) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("nextTick", 1, next_tick),
      JS_CFUNC_DEF("queueMicrotask", 1, queue_microtask),
      JS_CFUNC_DEF("afterMicrotasks", 1, after_microtasks),
      JS_CFUNC_DEF("getFrame", 0, get_frame),
      JS_CFUNC_DEF("swapFrame", 1, swap_frame),
      JS_CFUNC_DEF("useFrames", 2, eddy__js_use_frames),
      JS_CFUNC_DEF("pendingWork", 0, pending_work),
      JS_CFUNC_DEF("collectGarbage", 0, collect_garbage),
      JS_CFUNC_DEF("markSite", 1, mark_site),
      JS_CFUNC_DEF("now", 0, now),
      JS_CFUNC_DEF("hrtime", 0, hrtime),
      JS_CFUNC_MAGIC_DEF("cancel", 1, control, CANCEL),
      JS_CFUNC_MAGIC_DEF("ref", 1, control, REF),
      JS_CFUNC_MAGIC_DEF("unref", 1, control, UNREF),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

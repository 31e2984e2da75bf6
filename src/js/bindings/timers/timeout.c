/* setTimeout(), setInterval() and their objects.
 *
 *     waiting  Its runnable is open, which keeps the script's object alive, and it is in its group.
 *     firing   It has left the group. It stays open, since its callback may clear or refresh it.
 *              Afterwards an interval, or a timer that was refreshed, is waiting again.
 *     done     It is closed. refresh() makes it wait again.
 *     cleared  It is closed for good: `delay` is CLEARED, and its callback has been freed.
 *
 * Only an open timer is in a group, or in the table by which clearTimeout() finds a number. */
#include "group.h"

#define CLEARED (-1)
#define LONG_DELAY 100 /* milliseconds: worth the cost of finding a site */

typedef struct timeout {
  js_group_member member;
  int32_t delay;   /* milliseconds, or CLEARED */
  int32_t period;  /* milliseconds, or 0 for a timer that fires once */
  uint32_t number; /* what it converts to, or 0 if it has not been asked */
} timeout;

typedef struct timeouts {
  js_groups groups;
  JSValue by_number;
  uint32_t last_number;
} timeouts;

static JSClassID timeout_class;

static void finish_timeouts(JSContext *ctx, void *state) {
  timeouts *all = state;
  eddy__js_groups_finish(ctx, &all->groups);
  JS_FreeValue(ctx, all->by_number);
}

static const js_state_type TIMEOUTS = {sizeof(timeouts), finish_timeouts};

static js_scheduled *scheduled_of(timeout *timer) { return &timer->member.scheduled; }

static bool is_open(timeout *timer) { return scheduled_of(timer)->runnable.context; }

static void stop(timeout *timer) {
  assert(is_open(timer));
  JSContext *ctx = scheduled_of(timer)->js->ctx;
  if (timer->number) {
    const timeouts *all = eddy__js_state(ctx, &TIMEOUTS);
    JSAtom key = JS_NewAtomUInt32(ctx, timer->number);
    JS_DeleteProperty(ctx, all->by_number, key, 0);
    JS_FreeAtom(ctx, key);
  }
  eddy__js_group_leave(&timer->member);
  eddy__js_scheduled_close(scheduled_of(timer));
}

static void cancel_timeout(eddy_runnable *runnable) { stop((timeout *)runnable); }

static int run_timeout(eddy_runnable *runnable);

static bool start(timeout *timer, eddy_time now) {
  static const eddy_runnable_type TIMEOUT = {"setTimeout", run_timeout, cancel_timeout, false};
  static const eddy_runnable_type INTERVAL = {"setInterval", run_timeout, cancel_timeout, false};
  js_scheduled *scheduled = scheduled_of(timer);
  eddy_js *js = scheduled->js;
  if (!is_open(timer))
    eddy__js_scheduled_open(scheduled, timer->period ? &INTERVAL : &TIMEOUT);
  if (js->profile.timer_deadline) {
    eddy_time deadline = js->profile.timer_deadline(js, now, timer->delay);
    eddy_runnable_schedule_at(&scheduled->runnable, deadline);
    return true;
  }
  timeouts *all = eddy__js_state(js->ctx, &TIMEOUTS);
  bool joined = eddy__js_group_join(&all->groups, &timer->member, now, timer->delay);
  if (!joined)
    stop(timer);
  return joined;
}

static int run_timeout(eddy_runnable *runnable) {
  timeout *timer = (timeout *)runnable;
  js_scheduled *scheduled = scheduled_of(timer);
  eddy_js *js = scheduled->js;
  assert(is_open(timer) && !timer->member.group);
  JSValue object = JS_DupValue(js->ctx, eddy__js_scheduled_object(scheduled));
  eddy_time began = timer->period ? eddy_now() : 0;
  timeouts *all = eddy__js_state(js->ctx, &TIMEOUTS);
  JS_PROFILE_HOOK(js, before_timer, js);
  bool callable = JS_ToBool(js->ctx, scheduled->callback.function);
  if (callable)
    eddy__js_scheduled_call(scheduled);
  if (is_open(timer) && callable && timer->period && timer->delay != CLEARED) {
    timer->delay = timer->period;
    if (!start(timer, began ?: eddy_now()))
      eddy__js_call(js, &(js_callback){JS_EXCEPTION, JS_UNDEFINED}, JS_UNDEFINED, 0, NULL);
  } else if (is_open(timer) && eddy_list_empty(&runnable->link)) {
    stop(timer);
  }
  if (callable && js->threw && all->groups.firing)
    js->holding |= JS_HOLD_THROWN;
  eddy__js_group_fired(&all->groups);
  JS_FreeValue(js->ctx, object);
  return 0;
}

/* Node makes 1 ms of anything out of range, and warns of what is too large. */
static bool to_delay(JSContext *ctx, JSValueConst value, int32_t *delay) {
  double number;
  if (JS_ToFloat64(ctx, &number, value) < 0)
    return false;
  int32_t least = eddy__js_of(ctx)->profile.allows_zero_delay ? 0 : 1;
  *delay = number >= least && number <= INT32_MAX ? (int32_t)number : least;
  if (!(number > INT32_MAX))
    return true;
  JSValue argument = JS_NewFloat64(ctx, number);
  return !JS_IsException(eddy__js_invoke(ctx, "internal/warnings", "timerOverflow", 1, &argument));
}

static JSValue set_timer(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                         int repeats) {
  timeout *timer =
      eddy__js_scheduled_new(ctx, sizeof *timer, timeout_class, argv[0], argc - 2, argv + 2);
  if (!timer)
    return JS_EXCEPTION;
  JSValue object = eddy__js_scheduled_object(scheduled_of(timer));
  if (to_delay(ctx, argv[1], &timer->delay)) {
    timer->period = repeats ? timer->delay : 0;
    /* Diagnosis gives the line where the callback was defined, but a promise's resolver or a bound
     * function has none. */
    if (timer->delay >= LONG_DELAY && JS_GetClassID(argv[0]) != eddy__js_of(ctx)->function_class)
      eddy__js_scheduled_mark_site(scheduled_of(timer));
    if (start(timer, eddy_now()))
      return object;
  }
  JS_FreeValue(ctx, object);
  return JS_EXCEPTION;
}

static void clear(JSContext *ctx, JSValueConst object) {
  timeout *timer = JS_GetOpaque(object, timeout_class);
  if (!timer)
    return;
  timer->delay = CLEARED;
  eddy__js_callback_free(JS_GetRuntime(ctx), &scheduled_of(timer)->callback);
  if (is_open(timer))
    stop(timer);
}

JS_FUNCTION(clear_timer) {
  if (JS_IsNumber(argv[0]) || JS_IsString(argv[0])) {
    const timeouts *all = eddy__js_state(ctx, &TIMEOUTS);
    JSAtom key = JS_ValueToAtom(ctx, argv[0]);
    JSValue object = JS_GetProperty(ctx, all->by_number, key);
    clear(ctx, object);
    JS_FreeValue(ctx, object);
    JS_FreeAtom(ctx, key);
  } else {
    clear(ctx, argv[0]);
  }
  return JS_UNDEFINED;
}

JS_FUNCTION(close_timer) {
  clear(ctx, self);
  return JS_DupValue(ctx, self);
}

JS_FUNCTION(refresh) {
  timeout *timer = JS_GetOpaque2(ctx, self, timeout_class);
  if (!timer)
    return JS_EXCEPTION;
  bool startable = timer->delay != CLEARED && !eddy__js_of(ctx)->stopped;
  eddy_site_set(scheduled_of(timer)->runnable.site);
  return !startable || start(timer, eddy_now()) ? JS_DupValue(ctx, self) : JS_EXCEPTION;
}

JS_FUNCTION(has_ref) {
  timeout *timer = JS_GetOpaque2(ctx, self, timeout_class);
  return timer ? JS_NewBool(ctx, !scheduled_of(timer)->unreferenced) : JS_EXCEPTION;
}

JS_FUNCTION(to_number) {
  timeout *timer = JS_GetOpaque2(ctx, self, timeout_class);
  if (!timer)
    return JS_EXCEPTION;
  timeouts *all = eddy__js_state(ctx, &TIMEOUTS);
  timer->number = timer->number ?: ++all->last_number;
  if (is_open(timer) &&
      JS_SetPropertyUint32(ctx, all->by_number, timer->number, JS_DupValue(ctx, self)) < 0)
    return JS_EXCEPTION;
  return JS_NewUint32(ctx, timer->number);
}

/* Node's undocumented fields, which packages read and write. */
enum { ON_TIMEOUT, IDLE_TIMEOUT, IDLE_START, REPEAT, DESTROYED };

static JSValue get_field(JSContext *ctx, JSValueConst self, int field) {
  timeout *timer = JS_GetOpaque(self, timeout_class);
  if (!timer)
    return JS_UNDEFINED;
  JSValueConst function = scheduled_of(timer)->callback.function;
  switch (field) {
  case ON_TIMEOUT:
    return JS_IsUndefined(function) ? JS_NULL : JS_DupValue(ctx, function);
  case IDLE_TIMEOUT:
    return JS_NewInt32(ctx, timer->delay);
  case IDLE_START:
    return JS_NewInt64(ctx, (timer->member.deadline - eddy__js_of(ctx)->origin) / EDDY_MS(1) -
                                timer->delay);
  case REPEAT:
    return timer->period ? JS_NewInt32(ctx, timer->period) : JS_NULL;
  default:
    return JS_NewBool(ctx, !is_open(timer));
  }
}

static JSValue set_field(JSContext *ctx, JSValueConst self, JSValueConst value, int field) {
  timeout *timer = JS_GetOpaque2(ctx, self, timeout_class);
  if (!timer)
    return JS_EXCEPTION;
  if (field == ON_TIMEOUT) {
    JSValue old = scheduled_of(timer)->callback.function;
    scheduled_of(timer)->callback.function = JS_DupValue(ctx, value);
    JS_FreeValue(ctx, old);
    return JS_UNDEFINED;
  }
  int32_t number;
  if (JS_ToInt32(ctx, &number, value) < 0)
    return JS_EXCEPTION;
  if (field == IDLE_TIMEOUT)
    timer->delay = number < 0 ? CLEARED : number;
  else
    timer->period = number < 0 ? 0 : number;
  return JS_UNDEFINED;
}

bool eddy__js_bind_timeouts(JSContext *ctx, JSValueConst exports) {
  static const JSCFunctionListEntry MEMBERS[] = {
      JS_CFUNC_DEF("hasRef", 0, has_ref),
      JS_CFUNC_DEF("refresh", 0, refresh),
      JS_CFUNC_DEF("close", 0, close_timer),
      JS_CFUNC_DEF("[Symbol.toPrimitive]", 0, to_number),
      JS_CGETSET_MAGIC_DEF("_onTimeout", get_field, set_field, ON_TIMEOUT),
      JS_CGETSET_MAGIC_DEF("_idleTimeout", get_field, set_field, IDLE_TIMEOUT),
      JS_CGETSET_MAGIC_DEF("_idleStart", get_field, NULL, IDLE_START),
      JS_CGETSET_MAGIC_DEF("_repeat", get_field, set_field, REPEAT),
      JS_CGETSET_MAGIC_DEF("_destroyed", get_field, NULL, DESTROYED),
  };
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_MAGIC_DEF("setTimeout", 2, set_timer, false),
      JS_CFUNC_MAGIC_DEF("setInterval", 2, set_timer, true),
      JS_CFUNC_DEF("clearTimeout", 1, clear_timer),
      JS_CFUNC_DEF("clearInterval", 1, clear_timer),
  };
  timeouts *all = eddy__js_state(ctx, &TIMEOUTS);
  if (!all)
    return false;
  all->by_number = JS_NewObjectProto(ctx, JS_NULL);
  return !JS_IsException(all->by_number) &&
         eddy__js_scheduled_class(ctx, exports, &timeout_class, "Timeout", MEMBERS,
                                  JS_COUNT(MEMBERS)) &&
         JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS)) >= 0;
}

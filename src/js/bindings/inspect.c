/* binding:inspect: the dump and the metrics. Times are in milliseconds. */
#include "binding.h"

#include <eddy/inspect.h>
#include <stdlib.h>

JS_FUNCTION(dump) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  if (!out)
    return JS_ThrowOutOfMemory(ctx);
  int status = eddy_dump(out);
  bool written = fclose(out) == 0 && status == 0;
  JSValue result = written ? JS_NewStringLen(ctx, text, size) : JS_ThrowOutOfMemory(ctx);
  free(text);
  return result;
}

static void set_count(JSContext *ctx, JSValueConst object, const char *name, uint64_t count) {
  JS_SetPropertyStr(ctx, object, name, JS_NewInt64(ctx, (int64_t)count));
}

static void set_time(JSContext *ctx, JSValueConst object, const char *name, eddy_time time) {
  JS_SetPropertyStr(ctx, object, name, JS_NewFloat64(ctx, (double)time / EDDY_MS(1)));
}

static JSValue new_times(JSContext *ctx, const eddy_loop_stats *loop) {
  JSValue result = JS_NewObject(ctx);
  set_count(ctx, result, "turns", loop->turns);
  set_time(ctx, result, "busy", loop->busy);
  set_time(ctx, result, "idle", loop->idle);
  return result;
}

JS_FUNCTION(times) {
  eddy_loop_stats loop = eddy_stats();
  return new_times(ctx, &loop);
}

static JSValue new_delay(JSContext *ctx, const eddy_metrics *read) {
  JSValue result = JS_NewObject(ctx);
  set_count(ctx, result, "samples", read->delay.samples);
  set_time(ctx, result, "p50", read->delay.p50);
  set_time(ctx, result, "p90", read->delay.p90);
  set_time(ctx, result, "p99", read->delay.p99);
  set_time(ctx, result, "max", read->delay.max);
  return result;
}

static JSValue new_ready(JSContext *ctx, const size_t *ready) {
  JSValue result = JS_NewObject(ctx);
  /* The check phase has two queues and one name. The later overwrites the earlier. */
  for (eddy_phase phase = EDDY_PHASE_TIMERS; phase < EDDY_PHASE_COUNT; phase++)
    set_count(ctx, result, eddy_phase_name(phase),
              ready[phase] + (phase == EDDY_PHASE_IMMEDIATES ? ready[EDDY_PHASE_CHECK] : 0));
  return result;
}

static JSValue new_lane(JSContext *ctx, const eddy_lane_stats *lane) {
  JSValue result = JS_NewObject(ctx);
  set_count(ctx, result, "inFlight", lane->in_flight);
  set_count(ctx, result, "threads", lane->threads);
  set_count(ctx, result, "busy", lane->busy);
  return result;
}

JS_FUNCTION(metrics) {
  eddy_metrics read;
  if (eddy_metrics_read(&read) < 0)
    return JS_ThrowOutOfMemory(ctx);
  JSValue result = new_times(ctx, &read.loop);
  JS_SetPropertyStr(ctx, result, "busyShare", JS_NewFloat64(ctx, read.busy_share));
  JS_SetPropertyStr(ctx, result, "delay", new_delay(ctx, &read));
  set_count(ctx, result, "timers", read.timers);
  JS_SetPropertyStr(ctx, result, "ready", new_ready(ctx, read.loop.ready));
  JS_SetPropertyStr(ctx, result, "cpuPool", new_lane(ctx, &read.loop.cpu));
  JS_SetPropertyStr(ctx, result, "blockingPool", new_lane(ctx, &read.loop.blocking));
  return result;
}

/* If the command or the host already samples, the script shares that. */
JS_FUNCTION(sample_delay) {
  return eddy_delay_sampling_start(0) == -ENOMEM ? JS_ThrowOutOfMemory(ctx) : JS_UNDEFINED;
}

JS_BINDING(inspect) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("dump", 0, dump),
      JS_CFUNC_DEF("times", 0, times),
      JS_CFUNC_DEF("metrics", 0, metrics),
      JS_CFUNC_DEF("sampleDelay", 0, sample_delay),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

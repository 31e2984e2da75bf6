/* Metrics: the loop's own figures, and a histogram of how late a sampling timer runs. */
#include "inspect.h"

/* Each power of two has this many buckets. */
enum { STEP_BITS = 4, STEPS = 1 << STEP_BITS, BUCKETS = 64 * STEPS };

typedef struct sampler {
  eddy_runnable timer; /* open while it samples */
  eddy_time period, max;
  uint64_t samples;
  uint64_t counts[BUCKETS];
} sampler;

static int bucket_of(eddy_time delay) {
  int shift = 63 - STEP_BITS - __builtin_clzll(delay | STEPS);
  return shift * STEPS + (int)(delay >> shift);
}

static eddy_time highest_in(int bucket) {
  int shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
  return (eddy_time)(((uint64_t)(bucket - shift * STEPS + 1) << shift) - 1);
}

/* The samples that were missed during a stall count too, each as late as it would have been.
 * Otherwise a loop that is stuck half of the time could show a perfect 99th percentile. */
static int take_sample(eddy_runnable *runnable) {
  sampler *self = (sampler *)runnable;
  eddy_time late = eddy_now() - runnable->due;
  if (late > self->max)
    self->max = late;
  while (late >= 0) {
    int bucket = bucket_of(late);
    eddy_time lowest = bucket ? highest_in(bucket - 1) + 1 : 0;
    eddy_time count = (late - lowest) / self->period + 1;
    self->counts[bucket] += count;
    self->samples += count;
    late -= count * self->period;
  }
  eddy_runnable_schedule_at(runnable, eddy_deadline(-late));
  return 0;
}

static eddy_time percentile(const sampler *self, unsigned percent) {
  uint64_t seen = 0;
  int bucket = 0;
  while ((seen += self->counts[bucket]) * 100 < self->samples * percent)
    bucket++;
  return highest_in(bucket) < self->max ? highest_in(bucket) : self->max;
}

static const eddy_loop_state_type sampler_type = {.size = sizeof(sampler)};

int eddy_delay_sampling_start(eddy_time period) {
  static const eddy_runnable_type type = {.name = "delay sample", .run = take_sample};
  sampler *self = eddy__inspect_state(&sampler_type);
  if (!self)
    return eddy__inspect_refuse();
  if (period < 0)
    return eddy_fail(-EINVAL, "the period of samples cannot be negative");
  if (self->timer.context)
    return eddy_fail(-EBUSY, "the delay is already sampled");
  self->period = period ?: EDDY_MS(10);
  eddy_runnable_open(&self->timer, &type, eddy_context_background());
  self->timer.internal = true;
  eddy_runnable_set_referenced(&self->timer, false);
  eddy_runnable_schedule_at(&self->timer, eddy_deadline(self->period));
  return 0;
}

void eddy_delay_sampling_stop(void) {
  sampler *self = eddy__inspect_state(&sampler_type);
  if (!self || !self->timer.context)
    return;
  eddy_runnable_close(&self->timer);
  *self = (sampler){0};
}

static int count_item(const eddy_activity *item, void *data) {
  eddy_metrics *metrics = data;
  metrics->tasks += item->kind == EDDY_ACTIVITY_TASK && !item->returned;
  metrics->timers += item->timed;
  return 0;
}

int eddy_metrics_read(eddy_metrics *metrics) {
  const sampler *self = eddy__inspect_state(&sampler_type);
  if (!self)
    return eddy__inspect_refuse();
  *metrics = (eddy_metrics){.loop = eddy_stats(),
                            .delay = {self->samples, percentile(self, 50), percentile(self, 90),
                                      percentile(self, 99), self->max}};
  if (metrics->loop.busy)
    metrics->busy_share =
        (double)metrics->loop.busy / (double)(metrics->loop.busy + metrics->loop.idle);
  return eddy_inspect(count_item, metrics);
}

static void print_lane(FILE *out, const char *name, const eddy_lane_stats *lane) {
  (void)fprintf(out, "  %s pool: %zu in flight, %u of %u threads busy\n", name, lane->in_flight,
                lane->busy, lane->threads);
}

void eddy_metrics_print(const eddy_metrics *metrics, FILE *out) {
  const eddy_loop_stats *loop = &metrics->loop;
  (void)fprintf(out, "eddy: metrics in turn %ju\n  busy: %.1f%% of %s\n", (uintmax_t)loop->turns,
                100 * metrics->busy_share, eddy__duration(loop->busy + loop->idle).text);
  if (metrics->delay.samples)
    (void)fprintf(out, "  delay: p50 %s, p90 %s, p99 %s, max %s, samples %ju\n",
                  eddy__duration(metrics->delay.p50).text, eddy__duration(metrics->delay.p90).text,
                  eddy__duration(metrics->delay.p99).text, eddy__duration(metrics->delay.max).text,
                  (uintmax_t)metrics->delay.samples);
  (void)fprintf(out, "  depths: tasks %zu, timers %zu", metrics->tasks, metrics->timers);
  for (eddy_phase phase = 0; phase < EDDY_PHASE_COUNT; phase++)
    if (loop->ready[phase])
      (void)fprintf(out, ", %s queue %zu", eddy_phase_name(phase), loop->ready[phase]);
  (void)fputc('\n', out);
  print_lane(out, "CPU", &loop->cpu);
  print_lane(out, "blocking", &loop->blocking);
}

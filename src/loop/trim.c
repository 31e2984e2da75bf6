/* When unused memory goes back to the system.
 *
 * Giving pages back and faulting them in again costs far more than using them, so a program whose
 * use swings up and down should keep them. Once use has fallen well below its peak, the trimmer
 * watches it for a while. If use has not come near that peak again, the burst is over. */
#include "loop.h"
#include "sys/pages.h"

#include <eddy/lowlevel/memory.h>

enum { LEAST_GAIN = 512 << 10 };

#define WATCH_TIME EDDY_MS(500)
#define STEP_TIME EDDY_MS(1)

/* Trimming the heap takes longer on a larger heap, so more must be gained there. */
static bool is_well_below(size_t size, size_t peak) {
  return size + MAX((size_t)LEAST_GAIN, peak / 16) < peak;
}

static void finish_trim(eddy_loop *loop) {
  eddy__ids_trim(&loop->ids);
  eddy__sys_backend_trim(loop->backend);
  eddy__sys_heap_trim();
  loop->memory.large_peak = loop->memory.large_size;
  loop->memory.peak = loop->memory.earlier_peak = loop->memory.in_use;
}

static int run_trimmer(eddy_runnable *trimmer);

static void watch(allocator *memory) {
  static const eddy_runnable_type type = {.name = "memory trimmer", .run = run_trimmer};
  memory->earlier_peak = MAX(memory->earlier_peak, memory->peak);
  memory->peak = memory->in_use;
  eddy_runnable_schedule_background(&memory->trimmer, &type, WATCH_TIME);
}

static int run_trimmer(eddy_runnable *trimmer) {
  allocator *memory = EDDY_CONTAINER(trimmer, allocator, trimmer);
  if (is_well_below(memory->peak, memory->earlier_peak)) {
    if (!eddy__allocator_trim(memory, eddy_real_now() + STEP_TIME)) {
      eddy_runnable_schedule_at(trimmer, eddy_deadline(STEP_TIME));
      return 0;
    }
    finish_trim(eddy__loop);
  }
  if (is_well_below(memory->in_use, memory->peak))
    watch(memory);
  else
    eddy_runnable_close(trimmer);
  return 0;
}

void eddy__consider_trim(allocator *memory) {
  if (!memory->trimmer.context && is_well_below(memory->in_use, memory->peak))
    watch(memory);
}

void eddy_trim_memory(void) {
  eddy__allocator_trim(&eddy__loop->memory, EDDY_FOREVER);
  finish_trim(eddy__loop);
}

#include "stack.h"

#include <eddy/job.h>
#include <eddy/loop.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

enum {
  DEFAULT_SIZE = 256 << 10,
  STRIDE = STACK_GUARD + DEFAULT_SIZE,
  FIRST_REGION = 8, /* stacks */
  LARGEST_REGION = 4096,
  KEPT_WARM = 1024,
  TRIMMED_AT_ONCE = 256,
  NO_SUCH_ADVICE = -1,
};

#define TRIM_DELAY EDDY_MS(100)
#define TRIM_PAUSE EDDY_MS(1)

typedef struct region {
  struct region *next;
  char *start;
  size_t count, carved;
} region;

typedef struct stack_pool {
  region *regions;
  size_t total;
  /* Free stacks, as two piles in one array of `total`. Warm ones, from the front, keep their
   * pages. Cold ones, from the back, have given them up. */
  char **free;
  size_t warm, cold;
  eddy_job trimmer; /* open while there may be more warm stacks than are kept */
} stack_pool;

static void free_pool(void *data) {
  stack_pool *pool = data;
  if (pool->trimmer.context)
    eddy_job_close(&pool->trimmer);
  for (region *each = pool->regions, *next; each; each = next) {
    next = each->next;
    munmap(each->start, each->count * STRIDE);
    free(each);
  }
  free(pool->free);
}

static const eddy_loop_state_type pool_type = {sizeof(stack_pool), free_pool};

static char *map(size_t size) {
  char *start = mmap(NULL, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (start == MAP_FAILED)
    return NULL;
  madvise(start, size, MADV_NOHUGEPAGE); /* or a task would cost its whole stack */
  return start;
}

static int no_room(void) { return eddy_fail(-ENOMEM, "no memory for a task's stack"); }

/* qemu-user accepts all advice and follows little of it, which would leave stacks unguarded. */
static bool advice_is_heeded(void) {
  static __thread int heeded;
  if (!heeded)
    heeded = madvise(NULL, 0, NO_SUCH_ADVICE) < 0 ? 1 : -1;
  return heeded > 0;
}

static int guard(char *start) {
  if ((advice_is_heeded() && madvise(start, STACK_GUARD, MADV_GUARD_INSTALL) == 0) ||
      mprotect(start, STACK_GUARD, PROT_NONE) == 0)
    return 0;
  return eddy_fail(-ENOMEM, "cannot guard another task's stack: before Linux 6.13, "
                            "vm.max_map_count allows about 32,000 tasks unless it is raised");
}

/* Only called with no stack free, so the array holds nothing to move. */
static bool add_region(stack_pool *pool) {
  size_t count = pool->total < FIRST_REGION ? FIRST_REGION : pool->total;
  if (count > LARGEST_REGION)
    count = LARGEST_REGION;
  char **array = reallocarray(pool->free, pool->total + count, sizeof(char *));
  if (!array)
    return false;
  pool->free = array;
  region *added = malloc(sizeof *added);
  char *start = added ? map(count * STRIDE) : NULL;
  if (!start) {
    free(added);
    return false;
  }
  *added = (region){.next = pool->regions, .start = start, .count = count};
  pool->regions = added;
  pool->total += count;
  return true;
}

static int carve(stack_pool *pool, char **low) {
  if ((!pool->regions || pool->regions->carved == pool->regions->count) && !add_region(pool))
    return no_room();
  char *start = pool->regions->start + pool->regions->carved * STRIDE;
  int status = guard(start);
  pool->regions->carved += status == 0;
  *low = start + STACK_GUARD;
  return status;
}

static int map_alone(stack *stack, size_t size) {
  if (size > SIZE_MAX / 2)
    return no_room();
  size = (size + STACK_GUARD - 1) / STACK_GUARD * STACK_GUARD;
  char *start = map(STACK_GUARD + size);
  if (!start)
    return no_room();
  int status = guard(start);
  if (status < 0)
    munmap(start, STACK_GUARD + size);
  else
    *stack = (struct stack){.low = start + STACK_GUARD, .size = size};
  return status;
}

int eddy__stack_acquire(stack *stack, size_t size) {
  if (size > DEFAULT_SIZE)
    return map_alone(stack, size);
  stack_pool *pool = eddy_loop_state(&pool_type);
  if (!pool)
    return no_room();
  stack->size = DEFAULT_SIZE;
  if (pool->warm)
    stack->low = pool->free[--pool->warm];
  else if (pool->cold)
    stack->low = pool->free[pool->total - pool->cold--];
  else
    return carve(pool, &stack->low);
  return 0;
}

static int trim(eddy_job *trimmer) {
  stack_pool *pool = EDDY_CONTAINER(trimmer, stack_pool, trimmer);
  for (int i = 0; i < TRIMMED_AT_ONCE && pool->warm > KEPT_WARM; i++) {
    char *low = pool->free[--pool->warm];
    madvise(low, DEFAULT_SIZE, MADV_DONTNEED);
    pool->free[pool->total - ++pool->cold] = low;
  }
  if (pool->warm > KEPT_WARM)
    eddy_job_schedule_at(trimmer, eddy_deadline(TRIM_PAUSE));
  else
    eddy_job_close(trimmer);
  return 0;
}

/* Giving pages back costs several times what ending a task does, and the next burst of tasks would
 * fault them in again. So it is done a little later, in steps that hold nothing up for long. */
static void trim_later(stack_pool *pool) {
  static const eddy_job_type type = {.name = "stack trimmer", .run = trim};
  eddy_job_open(&pool->trimmer, &type, eddy_context_background());
  pool->trimmer.internal = true;
  eddy_job_set_referenced(&pool->trimmer, false);
  eddy_job_schedule_at(&pool->trimmer, eddy_deadline(TRIM_DELAY));
}

void eddy__stack_release(const stack *stack) {
  stack_pool *pool = stack->size == DEFAULT_SIZE ? eddy_loop_state(&pool_type) : NULL;
  if (!pool) {
    munmap(stack->low - STACK_GUARD, STACK_GUARD + stack->size);
    return;
  }
  pool->free[pool->warm++] = stack->low;
  if (pool->warm > KEPT_WARM && !pool->trimmer.context)
    trim_later(pool);
}

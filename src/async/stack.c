/* Stacks of the default size are carved from large mappings, called regions, and are reused. A
 * larger stack has a mapping of its own.
 *
 *     uncarved --> in use <--> warm --unused for a while--> cold --> in use
 *
 * A warm stack is free and still has its pages. A cold one has given them back. Warm ones are taken
 * first. A region is unmapped once every stack that was carved from it is cold. */
#include "stack.h"
#include "sys/pages.h"

#include <eddy/loop.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/runnable.h>
#include <stdlib.h>

enum {
  DEFAULT_SIZE = 256 << 10,
  STRIDE = SYS_STACK_GUARD + DEFAULT_SIZE,
  FIRST_REGION = 8, /* stacks */
  LARGEST_REGION = 4096,
  KEPT_WARM = 8,
  WORTH_WATCHING = 32,
  WORTH_TRIMMING_ALL = 64,
  TRIMMED_AT_ONCE = 256,
};

#define WATCH_TIME EDDY_MS(500)
#define TRIM_PAUSE EDDY_MS(1)

typedef struct region {
  struct region *next;
  char *start;
  size_t count, carved, cold_count;
  uint16_t cold[]; /* their places in the region */
} region;

typedef struct stack_pool {
  region *regions;
  size_t total, cold_count;
  char *warm; /* the first of a list */
  size_t warm_count;
  size_t idle_count;     /* the lowest `warm_count` since the trimmer began to watch */
  size_t cooled;         /* since all memory was last trimmed */
  eddy_runnable trimmer; /* open while there may be more warm stacks than are kept */
} stack_pool;

static void free_region(region *freed) {
  eddy__sys_stacks_unmap(freed->start, freed->count * STRIDE);
  free(freed);
}

static void free_pool(void *data) {
  stack_pool *pool = data;
  if (pool->trimmer.context)
    eddy_runnable_close(&pool->trimmer);
  for (region *each = pool->regions, *next; each; each = next) {
    next = each->next;
    free_region(each);
  }
}

static const eddy_loop_state_type pool_type = {sizeof(stack_pool), free_pool};

static int no_room(void) { return eddy_fail(-ENOMEM, "no memory for a task's stack"); }

static int guard(char *start) {
  if (eddy__sys_stack_guard(start) == 0)
    return 0;
  return eddy_fail(-ENOMEM, "cannot guard another task's stack: %s", eddy__sys_stack_limit_hint());
}

static bool add_region(stack_pool *pool) {
  size_t count = MIN(MAX(pool->total, (size_t)FIRST_REGION), (size_t)LARGEST_REGION);
  region *added = malloc(sizeof *added + count * sizeof *added->cold);
  char *start = added ? eddy__sys_stacks_map(count * STRIDE) : NULL;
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
  *low = start + SYS_STACK_GUARD;
  return status;
}

static int map_alone(sys_stack *stack, size_t size) {
  if (size > SIZE_MAX / 2)
    return no_room();
  size = (size + SYS_STACK_GUARD - 1) / SYS_STACK_GUARD * SYS_STACK_GUARD;
  char *start = eddy__sys_stacks_map(SYS_STACK_GUARD + size);
  if (!start)
    return no_room();
  int status = guard(start);
  if (status < 0)
    eddy__sys_stacks_unmap(start, SYS_STACK_GUARD + size);
  else
    *stack = (sys_stack){.low = start + SYS_STACK_GUARD, .size = size};
  return status;
}

/* The link lies at the top of the stack, whose page every task has used. */
static char **next_warm(char *low) { return (char **)(low + DEFAULT_SIZE) - 1; }

static char *take_warm(stack_pool *pool) {
  char *low = pool->warm;
  assert(low && pool->warm_count > 0);
  pool->warm = *next_warm(low);
  pool->warm_count--;
  pool->idle_count = MIN(pool->idle_count, pool->warm_count);
  return low;
}

static char *take_cold(stack_pool *pool) {
  region *source = pool->regions;
  while (!source->cold_count)
    source = source->next;
  pool->cold_count--;
  return source->start + (size_t)source->cold[--source->cold_count] * STRIDE + SYS_STACK_GUARD;
}

int eddy__stack_acquire(sys_stack *stack, size_t size) {
  if (size > DEFAULT_SIZE)
    return map_alone(stack, size);
  stack_pool *pool = eddy_loop_state(&pool_type);
  if (!pool)
    return no_room();
  stack->size = DEFAULT_SIZE;
  if (pool->warm)
    stack->low = take_warm(pool);
  else if (pool->cold_count)
    stack->low = take_cold(pool);
  else
    return carve(pool, &stack->low);
  return 0;
}

/* A region goes once all of it is cold, because its page tables alone take 640 bytes a stack. */
static void make_cold(stack_pool *pool, char *low) {
  region **link = &pool->regions;
  while ((uintptr_t)low - (uintptr_t)(*link)->start >= (*link)->count * STRIDE)
    link = &(*link)->next;
  region *home = *link;
  assert(home->cold_count < home->carved);
  if (home->cold_count + 1 < home->carved) {
    eddy__sys_pages_discard(low, DEFAULT_SIZE);
    home->cold[home->cold_count++] = (uint16_t)((low - home->start) / STRIDE);
    pool->cold_count++;
    return;
  }
  *link = home->next;
  pool->total -= home->count;
  pool->cold_count -= home->cold_count;
  free_region(home);
}

static int trim(eddy_runnable *trimmer);

static void watch(stack_pool *pool) {
  static const eddy_runnable_type type = {.name = "stack trimmer", .run = trim};
  pool->idle_count = pool->warm_count;
  eddy_runnable_schedule_background(&pool->trimmer, &type, WATCH_TIME);
}

/* Giving pages back costs several times what ending a task does, and the next burst of tasks would
 * fault them in again. So only stacks that were idle for a while give them back, in steps that hold
 * nothing up for long. */
static int trim(eddy_runnable *trimmer) {
  stack_pool *pool = EDDY_CONTAINER(trimmer, stack_pool, trimmer);
  for (int i = 0; i < TRIMMED_AT_ONCE && pool->idle_count > KEPT_WARM; i++) {
    pool->idle_count--;
    make_cold(pool, take_warm(pool));
    pool->cooled++;
  }
  if (pool->idle_count > KEPT_WARM) {
    eddy_runnable_schedule_at(trimmer, eddy_deadline(TRIM_PAUSE));
    return 0;
  }
  /* The tasks that had those stacks are likely to have freed much other memory too. */
  if (pool->cooled >= WORTH_TRIMMING_ALL) {
    pool->cooled = 0;
    eddy_trim_memory();
  }
  if (pool->warm_count > WORTH_WATCHING)
    watch(pool);
  else
    eddy_runnable_close(trimmer);
  return 0;
}

void eddy__stack_release(const sys_stack *stack) {
  stack_pool *pool = stack->size == DEFAULT_SIZE ? eddy_loop_state(&pool_type) : NULL;
  if (!pool) {
    eddy__sys_stacks_unmap(stack->low - SYS_STACK_GUARD, SYS_STACK_GUARD + stack->size);
    return;
  }
  *next_warm(stack->low) = pool->warm;
  pool->warm = stack->low;
  if (++pool->warm_count > WORTH_WATCHING && !pool->trimmer.context)
    watch(pool);
}

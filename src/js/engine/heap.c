/* The engine's memory, and its limit.
 *
 * Small blocks come from the loop's allocator, which is much faster than malloc(). The limit is
 * soft for them, because the engine does not survive every failed allocation: passing it only sets
 * a mark, and the script is ended at its next safe point. So it is when the system has no more: a
 * reserve of address space is given up, and the script goes on only if that can be had again. */
#include "engine/runtime.h"

#include <sys/mman.h>

#define BLOCK_STEP 16
/* A block of this size or more is a string, array or buffer, whose failure the engine can throw. */
#define REFUSABLE_BLOCK ((size_t)64 << 10)
/* How far small blocks may pass the limit between two safe points. */
#define OVERDRAFT ((size_t)64 << 20)
/* The same under a limit on objects, where only a check can tell which blocks were buffers. */
#define BUFFER_OVERDRAFT ((size_t)1 << 30)
/* Enough to reach a safe point and report from there. Its pages are never touched. */
#define RESERVE ((size_t)16 << 20)

/* The engine collects cycles whenever the heap has grown by half, which for a small heap is all the
 * time. So it is told that the heap is this much larger. */
#define BALLAST ((size_t)8 << 20)

/* The block's size, with this header, precedes it. */
typedef size_t header;

static header *header_of(const void *memory) { return (header *)memory - 1; }

/* Zero for a size that cannot be. */
static size_t block_size(size_t size) {
  return size > SIZE_MAX / 2 ? 0 : (size + sizeof(header) + BLOCK_STEP - 1) & -(size_t)BLOCK_STEP;
}

static inline bool may_grow(eddy_js *js, size_t added, size_t size) {
  size_t total = js->heap_size + added;
  if (__builtin_expect(total <= js->heap_limit, true))
    return true;
  if (size >= REFUSABLE_BLOCK && !js->object_limit)
    return false;
  js->heap_full = true;
  return total - js->heap_limit <
         (js->object_limit ? js->object_limit + BUFFER_OVERDRAFT : OVERDRAFT);
}

/* A shrinking heap wraps around. */
static inline void account(JSMallocState *state, size_t added) {
  eddy_js *js = state->opaque;
  js->heap_size += added;
  state->malloc_size = js->heap_size + BALLAST;
}

static bool take_reserve(eddy_js *js) {
  void *start = js->reserve
                    ?: mmap(NULL, RESERVE, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  js->reserve = start == MAP_FAILED ? NULL : start;
  return js->reserve;
}

static void drop_reserve(eddy_js *js) {
  if (js->reserve)
    munmap(js->reserve, RESERVE);
  js->reserve = NULL;
}

/* Returns true if a block that the system has refused is worth asking for again. */
__attribute__((cold)) static bool make_room(eddy_js *js, size_t size) {
  if (size >= REFUSABLE_BLOCK || !js->reserve)
    return false;
  drop_reserve(js);
  js->heap_full = true;
  return true;
}

static void *allocate(JSMallocState *state, size_t size) {
  size = block_size(size);
  if (!size || !may_grow(state->opaque, size, size))
    return NULL;
  header *block;
  while (!(block = eddy_alloc(size)))
    if (!make_room(state->opaque, size))
      return NULL;
  *block = size;
  account(state, size);
  return block + 1;
}

static void release(JSMallocState *state, void *memory) {
  if (!memory)
    return;
  header *block = header_of(memory);
  account(state, -*block);
  eddy_dealloc(block, *block);
}

static size_t usable_size(const void *memory) {
  return memory ? *header_of(memory) - sizeof(header) : 0;
}

static void *reallocate(JSMallocState *state, void *memory, size_t size) {
  if (size == 0) {
    release(state, memory);
    return NULL;
  }
  if (!memory)
    return allocate(state, size);
  header *block = header_of(memory), *moved;
  size_t old_size = *block;
  size = block_size(size);
  if (size == old_size)
    return memory;
  if (!size || (size > old_size && !may_grow(state->opaque, size - old_size, size)))
    return NULL;
  while (!(moved = eddy_realloc(block, old_size, size)))
    if (!make_room(state->opaque, size))
      return NULL;
  *moved = size;
  account(state, size - old_size);
  return moved + 1;
}

JSRuntime *eddy__js_heap_new(eddy_js *js) {
  static const JSMallocFunctions FUNCTIONS = {allocate, release, reallocate, usable_size};
  js->heap_limit = SIZE_MAX / 2;
  JSRuntime *rt = take_reserve(js) ? JS_NewRuntime2(&FUNCTIONS, js) : NULL;
  if (rt)
    JS_SetGCThreshold(rt, BALLAST + BALLAST / 2);
  else
    drop_reserve(js);
  return rt;
}

/* The engine learns of the new size with its next block. */
bool eddy__js_heap_charge(eddy_js *js, size_t size) {
  bool allowed = may_grow(js, size, size);
  js->heap_size += allowed ? size : 0;
  return allowed;
}

void eddy__js_heap_refund(eddy_js *js, size_t size) { js->heap_size -= size; }

void eddy__js_heap_free(eddy_js *js) {
  JS_FreeRuntime(js->rt);
  drop_reserve(js);
}

/* The engine has buffers in its total, and in none of the parts that it lists. */
size_t eddy__js_heap_buffers(eddy_js *js) {
  JSMemoryUsage use;
  JS_ComputeMemoryUsage(js->rt, &use);
  int64_t listed = use.atom_size + use.str_size + use.obj_size + use.prop_size + use.shape_size +
                   use.js_func_size + use.js_func_code_size + use.js_func_pc2line_size +
                   use.fast_array_elements * (int64_t)sizeof(JSValue);
  return use.memory_used_size > listed ? (size_t)(use.memory_used_size - listed) : 0;
}

void eddy__js_heap_limit_objects(eddy_js *js, size_t limit) {
  if (!js->options.memory_limit)
    js->heap_limit = js->object_limit = limit;
}

void eddy__js_heap_check(eddy_js *js) {
  JS_RunGC(js->rt);
  js->heap_full = false;
  size_t stated = js->object_limit ?: js->heap_limit;
  if (js->object_limit)
    js->heap_limit = js->object_limit + eddy__js_heap_buffers(js);
  /* With less than this to spare, the script would do little but collect garbage. */
  bool at_limit = js->heap_size >= js->heap_limit - stated / 16;
  if (!at_limit && take_reserve(js))
    return;
  JSValue limit = JS_NewInt64(js->ctx, at_limit ? (int64_t)stated : 0);
  js->object_limit = 0;
  js->heap_limit = SIZE_MAX / 2;
  eddy__js_call_lib(js, "internal/lifecycle", "outOfMemory", 1, &limit);
}

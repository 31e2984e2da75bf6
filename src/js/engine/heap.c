/* The engine's memory, and its limit.
 *
 * Small blocks come from the loop's allocator, which is much faster than malloc(). The limit is
 * soft for them, because the engine does not survive every failed allocation: passing it only sets
 * a mark, and the script is ended at its next safe point. So it is when the system has no more: a
 * reserve of address space is given up, and the script goes on only if that can be had again.
 *
 * A large block is refused instead, but only after a collection has failed to make room for it. The
 * engine is ready for one there, since throwing its error makes an object, which may start one. */
#include "engine/mend.h"

#include <eddy/lowlevel/memory.h>
#include <string.h>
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

static bool is_refusable(const eddy_js *js, size_t size) {
  return size >= REFUSABLE_BLOCK && !js->unrefusable;
}

static inline bool fits(const eddy_js *js, size_t added) {
  return js->heap_size + added <= js->heap_limit;
}

__attribute__((cold)) static bool may_pass_limit(eddy_js *js, size_t added, size_t size) {
  if (js->object_limit || !is_refusable(js, size)) {
    js->heap_full = true;
    size_t overdraft = js->object_limit ? js->object_limit + BUFFER_OVERDRAFT : OVERDRAFT;
    return js->heap_size + added - js->heap_limit < overdraft;
  }
  /* As in eddy__js_collect(), a second run frees a little more. */
  for (int runs = 0; runs < 2 && added <= js->heap_limit && !fits(js, added); runs++)
    JS_RunGC(js->rt);
  return fits(js, added);
}

static inline bool may_grow(eddy_js *js, size_t added, size_t size) {
  return __builtin_expect(fits(js, added), true) || may_pass_limit(js, added, size);
}

/* Two of the engine's functions may ask for a large block while an object is half made. bind() does
 * so for thousands of arguments, and may call a getter meanwhile. */
JS_REDIRECT(JSValue, js_function_bind, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv) {
  eddy_js *js = eddy__js_of(ctx);
  js->unrefusable++;
  JSValue bound = JS_ENGINE(js_function_bind)(ctx, self, argc, argv);
  js->unrefusable--;
  return bound;
}

/* A Map enlarges its table while its newest entry has no value yet, and ignores a failure. */
JS_REDIRECT(void *, map_add_record, JSContext *ctx, void *map, JSValueConst key) {
  eddy_js *js = eddy__js_of(ctx);
  js->unrefusable++;
  void *entry = JS_ENGINE(map_add_record)(ctx, map, key);
  js->unrefusable--;
  return entry;
}

/* The engine also ignores a failure to compact an object, or to enlarge its tables of atoms and
 * shapes, and tries again with each key. A refusal would cost a collection every time. */
JS_REDIRECT(int, delete_property, JSContext *ctx, void *object, JSAtom key) {
  eddy_js *js = eddy__js_of(ctx);
  js->unrefusable++;
  int result = JS_ENGINE(delete_property)(ctx, object, key);
  js->unrefusable--;
  return result;
}

/* The two tables come from here, the first of them before the runtime is complete. */
JS_REDIRECT(void *, js_mallocz_rt, JSRuntime *rt, size_t size) {
  eddy_js *js = JS_GetRuntimeOpaque(rt);
  if (!js)
    return JS_ENGINE(js_mallocz_rt)(rt, size);
  js->unrefusable++;
  void *table = JS_ENGINE(js_mallocz_rt)(rt, size);
  js->unrefusable--;
  return table;
}

/* So would buffers, which must stay refusable. */
JS_REDIRECT(void *, js_mallocz, JSContext *ctx, size_t size) {
  void *block = js_malloc(ctx, size);
  return block ? memset(block, 0, size) : NULL;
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
  if (is_refusable(js, size)) {
    size_t size_before = js->heap_size;
    if (js->ctx)
      eddy__js_collect(js);
    return js->heap_size < size_before;
  }
  if (!js->reserve)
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
  if (!rt) {
    drop_reserve(js);
    return NULL;
  }
  JS_SetRuntimeOpaque(rt, js);
  JS_SetGCThreshold(rt, BALLAST + BALLAST / 2);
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

/* With less than a sixteenth to spare, the script would do little but collect garbage. */
static bool is_nearly_full(eddy_js *js, size_t stated_limit) {
  if (js->object_limit)
    js->heap_limit = js->object_limit + eddy__js_heap_buffers(js);
  return !fits(js, stated_limit / 16);
}

void eddy__js_heap_check(eddy_js *js) {
  size_t stated = js->object_limit ?: js->heap_limit;
  JS_RunGC(js->rt);
  bool at_limit = is_nearly_full(js, stated);
  if (at_limit || !take_reserve(js)) {
    eddy__js_collect(js);
    at_limit = is_nearly_full(js, stated);
  }
  js->heap_full = false;
  if (!at_limit && take_reserve(js))
    return;
  JSValue limit = JS_NewInt64(js->ctx, at_limit ? (int64_t)stated : 0);
  js->object_limit = 0;
  js->heap_limit = SIZE_MAX / 2;
  eddy__js_call_lib(js, "internal/lifecycle", "outOfMemory", 1, &limit);
}

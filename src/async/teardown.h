/* Freeing nested objects without deep recursion. The user chooses how deeply flows or promises
 * nest, and a task's stack is small. So past a few levels, an object waits in a list for the
 * outermost call to free it. */
#ifndef EDDY_ASYNC_TEARDOWN_H
#define EDDY_ASYNC_TEARDOWN_H

/* Embed it. It is used only once the object is dead, so it can share memory with a count. */
typedef struct teardown_link {
  struct teardown_link *next;
} teardown_link;

/* One for each kind of object and thread. It starts out zeroed. */
typedef struct teardown {
  teardown_link *waiting;
  unsigned depth;
} teardown;

/* Calls `destroy` for `object`: now, or before the outermost call for this kind returns. */
static inline void tear_down(teardown *kind, teardown_link *object,
                             void (*destroy)(teardown_link *object)) {
  enum { DEEPEST = 16 };
  if (kind->depth == DEEPEST) {
    object->next = kind->waiting;
    kind->waiting = object;
    return;
  }
  kind->depth++;
  destroy(object);
  while (kind->depth == 1 && (object = kind->waiting)) {
    kind->waiting = object->next;
    destroy(object);
  }
  kind->depth--;
}

#endif

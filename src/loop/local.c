/* Contexts share an immutable set of bindings, so that inheriting them costs one increment, and
 * pool work can read them without a lock. */
#include "loop.h"

#include <eddy/local.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/resource.h>

typedef struct binding {
  size_t references;
  const void *key;
  eddy_value value;
} binding;

typedef struct eddy_locals {
  size_t references;
  size_t count;
  binding *bindings[];
} eddy_locals;

static size_t size_for(size_t count) { return sizeof(eddy_locals) + count * sizeof(binding *); }

eddy_locals *eddy__locals_retain(eddy_locals *locals) {
  if (locals)
    locals->references++;
  return locals;
}

void eddy__locals_release(eddy_locals *locals) {
  if (!locals || --locals->references)
    return;
  for (size_t i = 0; i < locals->count; i++) {
    binding *each = locals->bindings[i];
    if (--each->references == 0) {
      eddy_value_drop(each->value);
      eddy_dealloc(each, sizeof *each);
    }
  }
  eddy_dealloc(locals, size_for(locals->count));
}

static binding *find(const eddy_locals *locals, const void *key) {
  for (size_t i = 0; locals && i < locals->count; i++)
    if (locals->bindings[i]->key == key)
      return locals->bindings[i];
  return NULL;
}

int eddy_local_set(const void *key, eddy_value value) {
  eddy_context *context = eddy_context_current();
  if (!context) {
    eddy_value_drop(value);
    return eddy__no_loop();
  }
  eddy_value_park(value);
  eddy_locals *old = context->locals;
  size_t old_count = old ? old->count : 0, size = size_for(old_count + !find(old, key));
  eddy_locals *locals = eddy_alloc(size);
  binding *added = eddy_alloc(sizeof *added);
  if (!locals || !added) {
    eddy_dealloc(locals, size);
    eddy_dealloc(added, sizeof *added);
    eddy_value_drop(value);
    return -ENOMEM;
  }
  *added = (binding){.references = 1, .key = key, .value = value};
  *locals = (eddy_locals){.references = 1, .count = 1};
  locals->bindings[0] = added;
  for (size_t i = 0; i < old_count; i++)
    if (old->bindings[i]->key != key) {
      old->bindings[i]->references++;
      locals->bindings[locals->count++] = old->bindings[i];
    }
  context->locals = locals;
  eddy__locals_release(old);
  return 0;
}

eddy_value eddy_local_get(const void *key) {
  const eddy_context *context = eddy_context_current();
  const binding *found = find(context ? context->locals : eddy__work_locals(), key);
  return eddy_number(found ? found->value.number : 0);
}

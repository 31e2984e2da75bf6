/* Storing items, some thousands to a commit. This is all that `eddy jobs add` does. */
#include "console.h"
#include "items.h"

enum { BATCH_ITEMS = 4096, BATCH_BYTES = 1 << 20 };

int cli_batch_add(batch *self, eddy_bytes item) {
  const invocation *call = self->call;
  self->specs = self->specs ?: malloc(BATCH_ITEMS * sizeof *self->specs);
  self->room = self->room ?: malloc(BATCH_BYTES + EDDY_JOBS_ITEM_MAX + 1);
  if (!self->specs || !self->room)
    return -ENOMEM;
  char *copy = memcpy(self->room + self->size, item.data, item.size);
  copy[item.size] = '\0';
  self->size += item.size + 1;
  eddy_jobs_spec *spec = &self->specs[self->count++];
  *spec = (eddy_jobs_spec){copy, item.size, .id = call->unique ? copy : NULL,
                           .priority = (int32_t)call->priority, .delay = call->delay};
  /* A run's policy is its worker's, so that it can change from one run to the next. */
  if (!self->input)
    spec->policy = policy_of(call);
  return self->count == BATCH_ITEMS || self->size >= BATCH_BYTES;
}

int cli_batch_store(batch *self) {
  if (!self->count)
    return 0;
  int64_t result = self->input ? eddy_jobs_input_add(self->input, self->specs, self->count)
                               : eddy_jobs_add(self->call->queue, self->specs, self->count, NULL);
  if (result < 0)
    return eddy_wrap((int)result, "stopped after storing %lld items", (long long)self->stored);
  self->known += self->input ? result : (int64_t)self->count - result;
  self->stored += (int64_t)self->count;
  self->stored_bytes += (int64_t)self->size;
  self->count = self->size = 0;
  return 0;
}

int cli_batch_store_all(batch *self) {
  eddy_bytes item;
  int found, full;
  while ((found = cli_items_next(self->call->items, &item)) > 0) {
    EDDY_TRY(full = cli_batch_add(self, item));
    if (full)
      EDDY_TRY(cli_batch_store(self));
  }
  return found ?: cli_batch_store(self);
}

void cli_batch_free(batch *self) {
  free(self->specs);
  free(self->room);
}

int cli_command_add(invocation *call) {
  batch items __attribute__((cleanup(cli_batch_free))) = {.call = call};
  EDDY_TRY(cli_batch_store_all(&items));
  int64_t added = items.stored - items.known;
  /* In full, since a job that has changed folder may be writing to a new file. */
  OWNED char *path = realpath(call->location, NULL);
  cli_say("added %lld job%s to queue %s in %s", (long long)added, plural(added),
          eddy_jobs_queue_name(call->queue), path ?: eddy_jobs_store_name(call->store));
  if (items.known)
    cli_say("left out %lld that it already had", (long long)items.known);
  return EXIT_SUCCESS;
}

/* Watching for changes. Each watcher keeps its unread changes, up to a limit. The loop asks the OS
 * for more only while somebody waits, so an idle watcher keeps nothing alive. */
#include "../unreferenced.h"
#include "sys/watches.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/watch.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_UNREAD = 16384 };

/* What a loop's watchers share. */
typedef struct watching {
  sys_watch_set *set;
  size_t waiting;  /* operations, on all watchers */
  eddy_id reading; /* positive from the start of a read of the set until its callback */
} watching;

typedef struct unread_change {
  eddy_link link;
  eddy_change *change;
} unread_change;

struct eddy_fs_watcher {
  eddy_resource resource;
  sys_watch watch;
  watching *shared;
  eddy_link unread, waits;
  size_t unread_count;
  bool lost; /* changes were dropped after the unread ones */
  char name[];
};

static void close_set(void *state) { eddy__sys_watch_set_close(((watching *)state)->set); }

static eddy_change *new_change(int events, const char *name) {
  size_t size = strlen(name) + 1;
  eddy_change *change = malloc(sizeof *change + size);
  if (change) {
    change->events = events;
    memcpy(change->name, name, size);
  }
  return change;
}

static bool repeats_last(const eddy_fs_watcher *watcher, int events, const char *name) {
  if (watcher->unread_count == 0)
    return false;
  const eddy_change *last = EDDY_CONTAINER(watcher->unread.previous, unread_change, link)->change;
  return last->events == events && strcmp(last->name, name) == 0;
}

static void record(eddy_fs_watcher *watcher, int events, const char *name) {
  if (watcher->lost || repeats_last(watcher, events, name))
    return;
  unread_change *unread = watcher->unread_count < MOST_UNREAD ? malloc(sizeof *unread) : NULL;
  if (unread && (unread->change = new_change(events, name))) {
    eddy_list_push(&watcher->unread, &unread->link);
    watcher->unread_count++;
  } else {
    free(unread);
    watcher->lost = true;
  }
}

/* Gives the oldest change, as a primitive does. */
static int64_t take_change(eddy_fs_watcher *watcher, eddy_value *value) {
  eddy_change *change;
  if (watcher->unread_count > 0) {
    unread_change *unread = EDDY_CONTAINER(eddy_list_pop(&watcher->unread), unread_change, link);
    watcher->unread_count--;
    change = unread->change;
    free(unread);
  } else if (watcher->lost) {
    change = new_change(EDDY_CHANGE_LOST, watcher->name);
    watcher->lost = !change;
  } else {
    return EDDY_PENDING;
  }
  *value = eddy_pointer(change, free);
  return change ? 0 : -ENOMEM;
}

static void on_change(sys_watch *watch, int events, const char *name) {
  eddy_fs_watcher *watcher = EDDY_CONTAINER(watch, eddy_fs_watcher, watch);
  record(watcher, events, name ? name : watcher->name);
  if (!eddy_list_empty(&watcher->waits)) {
    eddy_op *op = EDDY_OP_OF(watcher->waits.next);
    eddy_op_complete(op, take_change(watcher, &op->value));
  }
}

static int64_t start_read(eddy_op *op) {
  const watching *shared = op->data;
  return eddy__sys_watch_set_read(eddy__backend(), &((request_op *)op)->request, shared->set);
}

static eddy_callback after_read;

/* The read serves all who wait, so it belongs to none of their scopes. They, and not the read, keep
 * the loop alive. */
static int keep_reading(watching *self) {
  static const eddy_op_type type = {"file changes", sizeof(request_op), start_read,
                                    .cancel = eddy__request_op_cancel};
  if (self->reading > 0)
    return 0;
  self->reading =
      submit_unreferenced(eddy_context_background(), &type, &(request_op){0}, after_read, self);
  return self->reading < 0 ? (int)self->reading : 0;
}

static int after_read(int error, eddy_value result, void *data) {
  watching *self = data;
  self->reading = 0;
  if (error && error != -ECANCELED)
    return error;
  return self->waiting > 0 ? keep_reading(self) : 0;
}

static int attach(eddy_fs_watcher *watcher, const char *path) {
  static const eddy_loop_state_type type = {sizeof(watching), close_set};
  watching *shared = watcher->shared = eddy_loop_state(&type);
  if (!shared)
    return -ENOMEM;
  int result = shared->set ? 0 : eddy__sys_watch_set_open(&shared->set);
  watcher->watch.changed = on_change;
  return result ?: eddy__sys_watch_add(shared->set, &watcher->watch, path);
}

static eddy_fs_watcher *new_watcher(const char *path) {
  size_t end = strlen(path);
  while (end > 1 && path[end - 1] == '/')
    end--;
  size_t start = end > 1 ? end : 0;
  while (start > 0 && path[start - 1] != '/')
    start--;
  const char *name = path + start;
  size_t length = end - start;
  eddy_fs_watcher *watcher = calloc(1, sizeof *watcher + length + 1);
  if (watcher) {
    memcpy(watcher->name, name, length);
    eddy_list_init(&watcher->unread);
    eddy_list_init(&watcher->waits);
  }
  return watcher;
}

static void close_resource(eddy_resource *resource) {
  eddy_fs_watcher_close(EDDY_CONTAINER(resource, eddy_fs_watcher, resource));
}

int(eddy_fs_watch)(const char *path, eddy_fs_watcher **watcher) {
  *watcher = NULL;
  if (!eddy_loop_current())
    return -EPERM;
  eddy_fs_watcher *self = new_watcher(path);
  if (!self)
    return -ENOMEM;
  int result = attach(self, path);
  if (result < 0) {
    free(self);
    return eddy_fail(result, "cannot watch '%s': %s", path, eddy__sys_watch_error_text(result));
  }
  eddy_resource_open(&self->resource, "file watcher", close_resource);
  *watcher = self;
  return 0;
}

void eddy_fs_watcher_close(eddy_fs_watcher *watcher) {
  if (!watcher || eddy_resource_mark_closed(&watcher->resource) < 0)
    return;
  while (!eddy_list_empty(&watcher->waits))
    eddy_op_complete(EDDY_OP_OF(watcher->waits.next), -ECANCELED);
  for (eddy_value change; take_change(watcher, &change) == 0;)
    eddy_value_drop(change);

  eddy__sys_watch_remove(watcher->shared->set, &watcher->watch);
  eddy_resource_retire(eddy_pointer(watcher, free));
}

typedef struct next_op {
  eddy_op op;
  eddy_fs_watcher *watcher;
  watching *shared; /* set if it had to wait */
} next_op;

static int64_t start_next(eddy_op *op) {
  next_op *self = (next_op *)op;
  if (eddy_resource_check(&self->watcher->resource) < 0)
    return -EBADF;
  int64_t result = take_change(self->watcher, &op->value);
  if (result != EDDY_PENDING)
    return result;
  result = keep_reading(self->watcher->shared);
  if (result < 0)
    return result;
  self->shared = self->watcher->shared;
  self->shared->waiting++;
  eddy_list_push(&self->watcher->waits, &op->runnable.link);
  return EDDY_PENDING;
}

static void finish_next(eddy_op *op) {
  watching *shared = ((next_op *)op)->shared;
  if (shared && --shared->waiting == 0 && shared->reading > 0)
    eddy_cancel(shared->reading);
}

static const eddy_op_type next_type = {"file change", sizeof(next_op), start_next,
                                       .finish = finish_next};

int(eddy_fs_watcher_next)(eddy_fs_watcher *watcher, eddy_change **change) {
  next_op self = {.watcher = watcher};
  int status = (int)eddy_op_await(&next_type, &self.op);
  *change = status < 0 ? NULL : self.op.value.pointer;
  return status;
}

eddy_id(eddy_fs_watcher_next_cb)(eddy_fs_watcher *watcher, eddy_callback *callback, void *data) {
  return eddy_op_submit(&next_type, &(next_op){.watcher = watcher}.op, callback, data);
}

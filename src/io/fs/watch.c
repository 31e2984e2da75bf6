/* Watching for changes. A loop's watchers share one inotify instance, because a user gets only 128.
 * It is read only while somebody waits; in between, the kernel keeps the events. */
#include "../housekeeping.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/task.h>
#include <eddy/watch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
  MOST_UNREAD = 16384,
  CONTENT_EVENTS = IN_MODIFY | IN_ATTRIB,
  NAME_EVENTS = IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF,
};

typedef struct notifier {
  bool open;
  int fd;
  void *targets; /* a tsearch() tree */
  size_t waiting;
  eddy_id reading;
} notifier;

/* A watched file. The kernel gives one id to all who watch it. */
typedef struct target {
  int id;
  eddy_link watchers;
} target;

typedef struct unread_change {
  eddy_link link;
  eddy_change *change;
} unread_change;

struct eddy_fs_watcher {
  eddy_resource resource;
  eddy_link link;
  notifier *notifier;
  target *target;
  eddy_link unread, waits;
  size_t unread_count;
  bool lost; /* after the unread ones */
  char name[];
};

static void close_notifier(void *data) {
  notifier *self = data;
  if (self->open)
    close(self->fd);
}

static const eddy_loop_state_type notifier_state = {sizeof(notifier), close_notifier};

static int compare_targets(const void *left, const void *right) {
  return ((const target *)left)->id - ((const target *)right)->id;
}

static target *find_target(notifier *self, int id) {
  target **found = (target **)tfind(&(target){.id = id}, &self->targets, compare_targets);
  return found ? *found : NULL;
}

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

static void notify(target *changed, int events, const char *name) {
  EDDY_LIST_EACH (link, &changed->watchers) {
    eddy_fs_watcher *watcher = EDDY_CONTAINER(link, eddy_fs_watcher, link);
    record(watcher, events, name ? name : watcher->name);
    if (!eddy_list_empty(&watcher->waits)) {
      eddy_op *op = EDDY_OP_OF(watcher->waits.next);
      eddy_op_complete(op, take_change(watcher, &op->value));
    }
  }
}

static void notify_of_loss(const void *node, VISIT visit, int depth) {
  if (visit == leaf || visit == postorder)
    notify(*(target *const *)node, EDDY_CHANGE_LOST, NULL);
}

static void dispatch(notifier *self, const struct inotify_event *event) {
  if (event->mask & IN_Q_OVERFLOW)
    twalk(self->targets, notify_of_loss);
  int events = (event->mask & CONTENT_EVENTS ? EDDY_CHANGE_CONTENT : 0) |
               (event->mask & (NAME_EVENTS | IN_UNMOUNT) ? EDDY_CHANGE_NAME : 0);
  target *changed = events ? find_target(self, event->wd) : NULL;
  if (changed)
    notify(changed, events, event->len ? event->name : NULL);
}

/* Returns false if there was nothing to read. */
static bool read_events(notifier *self) {
  _Alignas(struct inotify_event) char buffer[8192];
  ssize_t size = read(self->fd, buffer, sizeof buffer);
  for (ssize_t offset = 0; offset < size;) {
    const struct inotify_event *event = (const struct inotify_event *)(buffer + offset);
    dispatch(self, event);
    offset += (ssize_t)(sizeof *event + event->len);
  }
  return size > 0;
}

static eddy_callback on_readable;

static int keep_reading(notifier *self) {
  if (self->reading <= 0)
    self->reading = eddy__when_readable(eddy_context_background(), self->fd, on_readable, self);
  return self->reading < 0 ? (int)self->reading : 0;
}

static int on_readable(int error, eddy_value ready, void *data) {
  notifier *self = data;
  self->reading = 0;
  if (error && error != -ECANCELED)
    return error;
  read_events(self);
  return self->waiting > 0 ? keep_reading(self) : 0;
}

/* Returns the id of the file's watch. */
static int add_watch(notifier *self, const char *path) {
  if (!self->open) {
    self->fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (self->fd < 0)
      return -errno;
    self->open = true;
  }
  int id = inotify_add_watch(self->fd, path, CONTENT_EVENTS | NAME_EVENTS);
  return id < 0 ? -errno : id;
}

static target *new_target(notifier *self, int id) {
  target *added = malloc(sizeof *added);
  if (added) {
    added->id = id;
    eddy_list_init(&added->watchers);
    if (tsearch(added, &self->targets, compare_targets))
      return added;
  }
  free(added);
  inotify_rm_watch(self->fd, id);
  return NULL;
}

static int attach(eddy_fs_watcher *watcher, const char *path) {
  notifier *shared = watcher->notifier = eddy_loop_state(&notifier_state);
  int id = shared ? add_watch(shared, path) : -ENOMEM;
  if (id < 0)
    return id;
  watcher->target = find_target(shared, id);
  if (watcher->target) {
    /* What the kernel has kept so far is for the earlier watchers alone. */
    for (int batches = 0; batches < MOST_UNREAD && read_events(shared);)
      batches++;
  } else if (!(watcher->target = new_target(shared, id))) {
    return -ENOMEM;
  }
  eddy_list_push(&watcher->target->watchers, &watcher->link);
  return 0;
}

static eddy_fs_watcher *new_watcher(const char *path) {
  size_t end = strlen(path);
  while (end > 1 && path[end - 1] == '/')
    end--;
  const char *slash = end > 1 ? memrchr(path, '/', end) : NULL;
  const char *name = slash ? slash + 1 : path;
  size_t length = (size_t)(path + end - name);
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
    return eddy_fail(result, "cannot watch '%s': %s", path,
                     result == -ENOSPC ? "fs.inotify.max_user_watches is reached"
                                       : strerror(-result));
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

  eddy_list_remove(&watcher->link);
  if (eddy_list_empty(&watcher->target->watchers)) {
    inotify_rm_watch(watcher->notifier->fd, watcher->target->id);
    tdelete(watcher->target, &watcher->notifier->targets, compare_targets);
    free(watcher->target);
  }
  eddy_resource_retire(eddy_pointer(watcher, free));
}

typedef struct next_op {
  eddy_op op;
  eddy_fs_watcher *watcher;
  notifier *notifier; /* set if it had to wait */
} next_op;

static int64_t start_next(eddy_op *op) {
  next_op *self = (next_op *)op;
  if (eddy_resource_check(&self->watcher->resource) < 0)
    return -EBADF;
  int64_t result = take_change(self->watcher, &op->value);
  if (result != EDDY_PENDING)
    return result;
  result = keep_reading(self->watcher->notifier);
  if (result < 0)
    return result;
  self->notifier = self->watcher->notifier;
  self->notifier->waiting++;
  eddy_list_push(&self->watcher->waits, &op->runnable.link);
  return EDDY_PENDING;
}

static void finish_next(eddy_op *op) {
  notifier *shared = ((next_op *)op)->notifier;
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

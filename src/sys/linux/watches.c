/* A set of watches is one inotify instance, because a user gets only 128 of those. */
#include "sys/watches.h"
#include "requests.h"

#include <eddy/watch.h>
#include <search.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
  CONTENT_EVENTS = IN_MODIFY | IN_ATTRIB,
  NAME_EVENTS = IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF,
  MOST_READS = 16384, /* to empty a queue that may be filling as fast */
};

struct sys_watch_set {
  int fd;
  void *targets; /* a tsearch() tree */
};

/* A watched file. The kernel gives one id to all who watch it. */
typedef struct watch_target {
  int id;
  eddy_link watches;
} watch_target;

int eddy__sys_watch_set_open(sys_watch_set **opened) {
  sys_watch_set *set = calloc(1, sizeof *set);
  if (!set)
    return -ENOMEM;
  int fd = set->fd = (int)or_errno(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  if (fd < 0) {
    free(set);
    return fd;
  }
  *opened = set;
  return 0;
}

void eddy__sys_watch_set_close(sys_watch_set *set) {
  if (set)
    close(set->fd);
  free(set);
}

static int compare_targets(const void *left, const void *right) {
  return ((const watch_target *)left)->id - ((const watch_target *)right)->id;
}

static watch_target *find_target(sys_watch_set *set, int id) {
  watch_target **found = tfind(&(watch_target){.id = id}, &set->targets, compare_targets);
  return found ? *found : NULL;
}

static void notify(watch_target *target, int events, const char *name) {
  EDDY_LIST_EACH (link, &target->watches) {
    sys_watch *watch = EDDY_CONTAINER(link, sys_watch, os.link);
    watch->changed(watch, events, name);
  }
}

static void notify_of_loss(const void *node, VISIT visit, int depth) {
  if (visit == leaf || visit == postorder)
    notify(*(watch_target *const *)node, EDDY_CHANGE_LOST, NULL);
}

static void dispatch(sys_watch_set *set, const struct inotify_event *event) {
  if (event->mask & IN_Q_OVERFLOW)
    twalk(set->targets, notify_of_loss);
  int events = (event->mask & CONTENT_EVENTS ? EDDY_CHANGE_CONTENT : 0) |
               (event->mask & (NAME_EVENTS | IN_UNMOUNT) ? EDDY_CHANGE_NAME : 0);
  watch_target *changed = events ? find_target(set, event->wd) : NULL;
  if (changed)
    notify(changed, events, event->len ? event->name : NULL);
}

/* Returns false if there was nothing to read. */
static bool read_events(sys_watch_set *set) {
  _Alignas(struct inotify_event) char buffer[8192];
  ssize_t size = read(set->fd, buffer, sizeof buffer);
  for (ssize_t offset = 0; offset < size;) {
    const struct inotify_event *event = (const struct inotify_event *)(buffer + offset);
    dispatch(set, event);
    offset += (ssize_t)(sizeof *event + event->len);
  }
  return size > 0;
}

static int64_t attempt_read(sys_request *request) {
  return read_events(request->os.buffer) ? 0 : -EAGAIN;
}

int64_t eddy__sys_watch_set_read(sys_backend *backend, sys_request *request, sys_watch_set *set) {
  request->os = (sys_request_state){
      .fd = set->fd, .buffer = set, .events = EDDY_READABLE, .attempt = attempt_read};
  return eddy__linux_attempt_when_ready(backend, request);
}

static watch_target *new_target(sys_watch_set *set, int id) {
  watch_target *added = malloc(sizeof *added);
  if (added) {
    added->id = id;
    eddy_list_init(&added->watches);
    if (tsearch(added, &set->targets, compare_targets))
      return added;
  }
  free(added);
  inotify_rm_watch(set->fd, id);
  return NULL;
}

int eddy__sys_watch_add(sys_watch_set *set, sys_watch *watch, const char *path) {
  int id = inotify_add_watch(set->fd, path, CONTENT_EVENTS | NAME_EVENTS);
  if (id < 0)
    return -errno;
  watch_target *target = find_target(set, id);
  if (target) {
    /* What the kernel has kept so far is for the earlier watches alone. */
    for (int reads = 0; reads < MOST_READS && read_events(set);)
      reads++;
  } else if (!(target = new_target(set, id))) {
    return -ENOMEM;
  }
  watch->os.target = target;
  eddy_list_push(&target->watches, &watch->os.link);
  return 0;
}

void eddy__sys_watch_remove(sys_watch_set *set, sys_watch *watch) {
  watch_target *target = watch->os.target;
  eddy_list_remove(&watch->os.link);
  if (!eddy_list_empty(&target->watches))
    return;
  inotify_rm_watch(set->fd, target->id);
  tdelete(target, &set->targets, compare_targets);
  free(target);
}

const char *eddy__sys_watch_error_text(int code) {
  return code == -ENOSPC ? "fs.inotify.max_user_watches is reached" : eddy__sys_error_text(code);
}

/* Ports. Posters append to one array while the loop works through another, and then the two are
 * swapped: one lock and at most one wake-up for any number of posts.
 *
 * A port is open, then *closed* to posts, by a cancellation or the last release, and has *ended*
 * once the loop has run every post that it accepted. It is freed when it has ended and has no
 * reference, by whichever thread sees that first.
 *
 * The port's one message to the loop, its announcement, is in the inbox at most once: `announced`
 * is set from its sending until the loop takes the posts, and for good once the port is closed. */
#include "loop.h"
#include "sys/clocks.h"

#include <eddy/lowlevel/resource.h>
#include <eddy/port.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 8, KEPT_CAPACITY = 1 << 16, FETCH_AHEAD = 32 };

typedef struct post_list {
  struct post {
    eddy_fn *fn;
    void *data;
  } * posts, *first; /* `first` lies in the port, and serves until more room is needed */
  size_t count, capacity;
} post_list;

struct eddy_port {
  eddy_runnable runnable;
  post_list taken;
  size_t next;     /* in `taken` */
  bool last_batch; /* the port was closed when `taken` was */
  char padding[CACHE_LINE];

  atomic_bool locked; /* guards all below */
  post_list incoming;
  size_t references;
  bool announced; /* the loop will look at `incoming` */
  bool closed;    /* to posts */
  bool ended;     /* the loop is done with the port */
  message announcement;
  inbox *inbox;
  struct post first_posts[2][FIRST_CAPACITY];
};

static post_list empty_list(struct post *first) {
  return (post_list){.posts = first, .first = first, .capacity = FIRST_CAPACITY};
}

static struct post *memory_of(const post_list *list) {
  return list->posts == list->first ? NULL : list->posts;
}

/* A mutex would be most of a post's cost: its unlock is a second atomic operation, to look for
 * sleepers. Waiters here poll instead, and sleep in case the holder has a lower priority. */
static void lock(eddy_port *port) {
  eddy_check_alive(port);
  enum { MOST_YIELDS = 100 };
  for (int tries = 0; atomic_exchange_explicit(&port->locked, true, memory_order_acquire); tries++)
    if (tries < MOST_YIELDS)
      eddy__sys_thread_yield();
    else
      eddy__sys_sleep(EDDY_US(50));
}

static void unlock(eddy_port *port) {
  atomic_store_explicit(&port->locked, false, memory_order_release);
}

/* With the lock held, which keeps the port from ending and so the loop from being freed. */
static void announce(eddy_port *port) {
  if (port->announced)
    return;
  port->announced = true;
  eddy__inbox_send(port->inbox, &port->announcement);
}

static void unlock_or_free(eddy_port *port) {
  bool unused = port->ended && port->references == 0;
  unlock(port);
  if (!unused)
    return;
  free(memory_of(&port->incoming));
  free(memory_of(&port->taken));
  free(port);
}

static void take_posts(message *announcement) {
  eddy_port *port = EDDY_CONTAINER(announcement, eddy_port, announcement);
  post_list spare = port->taken;
  lock(port);
  port->taken = port->incoming;
  port->incoming = spare;
  port->last_batch = port->announced = port->closed;
  unlock(port);
  port->inbox->had_posts |= port->taken.count > 0;
  eddy_runnable_schedule(&port->runnable, EDDY_PHASE_POLL);
}

static void finish_batch(eddy_port *port) {
  port->next = port->taken.count = 0;
  if (port->taken.capacity > KEPT_CAPACITY) {
    free(port->taken.posts);
    port->taken = empty_list(port->taken.first);
  }
  if (!port->last_batch)
    return;
  eddy_runnable_close(&port->runnable);
  lock(port);
  assert(port->closed && port->incoming.count == 0);
  port->ended = true;
  unlock_or_free(port);
}

/* Each post is a callback of its own, so that ticks run, and the turn can pause, between two. */
static int run_post(eddy_runnable *runnable) {
  eddy_port *port = (eddy_port *)runnable;
  struct post post = {0};
  if (port->next < port->taken.count)
    post = port->taken.posts[port->next++];
  if (port->next < port->taken.count)
    eddy_runnable_schedule_next(runnable);
  else
    finish_batch(port);
  return post.fn ? post.fn(post.data) : 0;
}

static void cancel_port(eddy_runnable *runnable) {
  eddy_port *port = (eddy_port *)runnable;
  lock(port);
  port->closed = true;
  announce(port);
  unlock(port);
}

eddy_id(eddy_port_open)(eddy_port **opened) {
  static const eddy_runnable_type type = {.name = "port", .run = run_post, .cancel = cancel_port};
  eddy_loop *loop = eddy__loop;
  if (!loop)
    return eddy__no_loop();
  if (loop->context->cancelled)
    return -ECANCELED;
  eddy_port *port = malloc(sizeof *port);
  if (!port)
    return -ENOMEM;
  *port = (eddy_port){.references = 1, .announcement.deliver = take_posts, .inbox = &loop->inbox};
  port->taken = empty_list(port->first_posts[0]);
  port->incoming = empty_list(port->first_posts[1]);
  eddy_runnable_open(&port->runnable, &type, loop->context);
  eddy_id id = eddy_runnable_id(&port->runnable);
  if (id < 0) {
    eddy_runnable_close(&port->runnable);
    free(port);
    return id;
  }
  *opened = port;
  return id;
}

static int append(post_list *list, struct post post) {
  if (UNLIKELY(list->count == list->capacity)) {
    struct post *old = memory_of(list), *posts = reallocarray(old, list->capacity * 2, sizeof *old);
    if (!posts)
      return -ENOMEM;
    list->posts = old ? posts : memcpy(posts, list->first, FIRST_CAPACITY * sizeof *posts);
    list->capacity *= 2;
  }
  /* The loop read these places last, and taking the lock waits for every earlier store. */
  __builtin_prefetch(&list->posts[(list->count + FETCH_AHEAD) & (list->capacity - 1)], 1);
  list->posts[list->count++] = post;
  return 0;
}

int eddy_post(eddy_port *port, eddy_fn *fn, void *data) {
  lock(port);
  int status = port->closed ? -ECANCELED : append(&port->incoming, (struct post){fn, data});
  if (status == 0)
    announce(port);
  unlock(port);
  return status;
}

eddy_port *eddy_port_retain(eddy_port *port) {
  lock(port);
  port->references++;
  unlock(port);
  return port;
}

void eddy_port_release(eddy_port *port) {
  if (!port)
    return;
  lock(port);
  assert(port->references > 0);
  if (--port->references == 0) {
    port->closed = true;
    announce(port);
  }
  unlock_or_free(port);
}

/* Dealing one socket's clients out to several loops.
 *
 * Clients wait in one queue, so they are served in order. What is dealt is a ticket, the right to
 * take one client from it. Each client in the queue has one ticket: a member's, or a spare one,
 * which any member may use.
 *
 *     present --leaves a ticket unused for PATIENCE--> absent --asks for a client--> present
 *
 * An absent member is dealt nothing, and its tickets become spare. So does every new ticket while
 * all are absent. Once the queue is full, further clients wait in the kernel's backlog.
 *
 * If every loop accepted from the socket itself, each client would wake them all, and the one that
 * was awake already would take a whole burst. */
#include "net.h"
#include "sys/threads.h"

#include <eddy/lowlevel/acceptor.h>
#include <eddy/lowlevel/context.h>
#include <eddy/lowlevel/steps.h>
#include <eddy/port.h>
#include <eddy/task.h>
#include <eddy/timer.h>
#include <stdlib.h>

enum { MOST_QUEUED_PER_MEMBER = 64 };
#define PATIENCE EDDY_MS(20)
#define FULL_QUEUE_DELAY EDDY_MS(1)

struct eddy_acceptor {
  eddy_listener *listener;
  eddy_address address;
  bool review_due;   /* a timer will look for absent members */
  sys_mutex mutex;   /* guards the rest, and that part of each member */
  unsigned holds;    /* the user's, and each member's */
  eddy_link members; /* the next to be dealt to comes first */
  eddy_link clients;
  size_t client_count, spare_tickets;
};

/* From malloc(): a loop's own memory must not be freed by another. */
typedef struct queued_client {
  eddy_link link;
  sys_handle handle;
} queued_client;

typedef struct member {
  client_source source;
  eddy_acceptor *acceptor;
  eddy_listener *listener; /* NULL once it has left */
  eddy_port *port;
  /* The acceptor's mutex guards the rest. */
  eddy_link link;
  size_t tickets;
  eddy_time idle_since; /* with those tickets */
  bool absent;
  bool woken; /* a post is on its way, which needs this memory */
} member;

static member *member_of(eddy_link *link) { return EDDY_CONTAINER(link, member, link); }

static sys_handle pop_client(eddy_acceptor *self) {
  assert(self->client_count > 0);
  self->client_count--;
  queued_client *first = EDDY_CONTAINER(eddy_list_pop(&self->clients), queued_client, link);
  sys_handle handle = first->handle;
  free(first);
  return handle;
}

void eddy_acceptor_free(eddy_acceptor *self) {
  if (!self)
    return;
  eddy__sys_lock(&self->mutex);
  bool is_last = --self->holds == 0;
  eddy__sys_unlock(&self->mutex);
  if (!is_last)
    return;
  assert(self->client_count == self->spare_tickets);
  while (self->client_count > 0)
    eddy__reject_client(pop_client(self));
  free(self);
}

int eddy_acceptor_new(eddy_listener *listener, eddy_acceptor **made) {
  eddy_acceptor *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (eddy_acceptor){.listener = listener,
                          .address = *eddy_listener_address(listener),
                          .mutex = SYS_MUTEX_INIT,
                          .holds = 1};
  eddy_list_init(&self->members);
  eddy_list_init(&self->clients);
  *made = self;
  return 0;
}

/* --- On a member's loop --- */

static void free_member(member *self) {
  eddy_acceptor_free(self->acceptor);
  free(self);
}

static int on_wake(void *data) {
  member *self = data;
  eddy__sys_lock(&self->acceptor->mutex);
  self->woken = false;
  eddy__sys_unlock(&self->acceptor->mutex);
  if (self->listener)
    eddy__listener_wake(self->listener);
  else
    free_member(self);
  return 0;
}

/* These two need the mutex. */
static void wake(member *self) {
  self->woken = self->woken || eddy_post(self->port, on_wake, self) == 0;
}

static void offer_spare_tickets(eddy_acceptor *self) {
  if (self->spare_tickets > 0)
    EDDY_LIST_EACH (link, &self->members)
      wake(member_of(link));
}

static bool take_client(client_source *source, sys_handle *client) {
  member *self = (member *)source;
  eddy_acceptor *acceptor = self->acceptor;
  eddy__sys_lock(&acceptor->mutex);
  size_t *tickets = self->tickets > 0 ? &self->tickets : &acceptor->spare_tickets;
  bool has_ticket = *tickets > 0;
  if (has_ticket) {
    --*tickets;
    *client = pop_client(acceptor);
  }
  if (self->tickets > 0)
    self->idle_since = eddy_real_now();
  self->absent = false;
  eddy__sys_unlock(&acceptor->mutex);
  return has_ticket;
}

static void leave(client_source *source) {
  member *self = (member *)source;
  eddy_acceptor *acceptor = self->acceptor;
  eddy__sys_lock(&acceptor->mutex);
  eddy_list_remove(&self->link);
  acceptor->spare_tickets += self->tickets;
  offer_spare_tickets(acceptor);
  bool woken = self->woken;
  eddy__sys_unlock(&acceptor->mutex);
  self->listener = NULL;
  eddy_port_release(self->port);
  if (!woken)
    free_member(self);
}

/* A listener outlives the scope in which it was made, so its port must too. */
static int open_port(member *self) {
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  eddy_id id = eddy_port_open(&self->port);
  eddy_context_enter(caller);
  return id < 0 ? (int)id : eddy_unref(id);
}

int(eddy_acceptor_listen)(eddy_acceptor *acceptor, eddy_listener **listener) {
  if (!eddy_context_current())
    return -EPERM;
  member *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (member){.source = {take_client, leave}, .acceptor = acceptor};
  int result =
      open_port(self) ?: eddy__listener_of_source(&self->source, &acceptor->address, listener);
  if (result < 0) {
    eddy_port_release(self->port);
    free(self);
    return result;
  }
  self->listener = *listener;
  eddy__sys_lock(&acceptor->mutex);
  acceptor->holds++;
  eddy_list_push(&acceptor->members, &self->link);
  eddy__sys_unlock(&acceptor->mutex);
  return 0;
}

/* --- On the loop that accepts --- */

static eddy_fn review;

/* If there is no memory for the timer, the next client brings another try. */
static void plan_review(eddy_acceptor *self) {
  self->review_due = self->review_due || eddy_timeout(PATIENCE / 2, review, self) > 0;
}

static int review(void *data) {
  eddy_acceptor *self = data;
  bool tickets_are_out = false;
  eddy_time now = eddy_real_now();
  eddy__sys_lock(&self->mutex);
  EDDY_LIST_EACH (link, &self->members) {
    member *each = member_of(link);
    if (each->tickets > 0 && now - each->idle_since >= PATIENCE) {
      each->absent = true;
      self->spare_tickets += each->tickets;
      each->tickets = 0;
    }
    tickets_are_out |= each->tickets > 0;
  }
  offer_spare_tickets(self);
  eddy__sys_unlock(&self->mutex);
  self->review_due = false;
  if (tickets_are_out)
    plan_review(self);
  return 0;
}

static member *first_present(eddy_acceptor *self) {
  EDDY_LIST_EACH (link, &self->members)
    if (!member_of(link)->absent)
      return member_of(link);
  return NULL;
}

static void deal(eddy_acceptor *self, sys_handle client) {
  queued_client *queued = malloc(sizeof *queued);
  if (!queued) {
    eddy__reject_client(client);
    return;
  }
  queued->handle = client;
  eddy__sys_lock(&self->mutex);
  eddy_list_push(&self->clients, &queued->link);
  self->client_count++;
  member *next = first_present(self);
  if (next) {
    if (next->tickets++ == 0)
      next->idle_since = eddy_real_now();
    eddy_list_remove(&next->link);
    eddy_list_push(&self->members, &next->link);
    wake(next);
  } else {
    self->spare_tickets++;
    offer_spare_tickets(self);
  }
  eddy__sys_unlock(&self->mutex);
  plan_review(self);
}

/* Returns how long to wait before looking again, or 0 if the queue has room. */
static eddy_time delay_for_room(eddy_acceptor *self) {
  eddy__sys_lock(&self->mutex);
  size_t queued = self->client_count, room = 0;
  for (eddy_link *link = self->members.next; link != &self->members && room <= queued;
       link = link->next)
    room += MOST_QUEUED_PER_MEMBER;
  eddy_time delay = queued < room ? 0 : first_present(self) ? FULL_QUEUE_DELAY : PATIENCE;
  eddy__sys_unlock(&self->mutex);
  return delay;
}

static int deal_all(eddy_acceptor *self) {
  EDDY_SCOPE(scope, .name = "acceptor"); /* ends the timer */
  self->review_due = false;
  for (;;) {
    eddy_time delay = eddy__listener_is_ending(self->listener) ? 0 : delay_for_room(self);
    if (delay > 0) {
      EDDY_TRY(eddy_sleep(delay));
      continue;
    }
    sys_handle client;
    int result = eddy__accept_handle(self->listener, &client);
    if (result < 0)
      return result == -ECANCELED && !eddy_cancelled() ? 0 : eddy_scope_returning(result);
    deal(self, client);
  }
}

static int64_t run_steps(void *arguments, eddy_value *unused) {
  eddy_acceptor *self = *(eddy_acceptor **)arguments;
  EDDY_TRY(eddy__listener_hold(self->listener));
  int result = deal_all(self);
  eddy__listener_release(self->listener);
  return result;
}

int(eddy_acceptor_run)(eddy_acceptor *acceptor) {
  return (int)EDDY_ONE_AWAIT(run_steps(&acceptor, NULL));
}

eddy_id(eddy_acceptor_run_cb)(eddy_acceptor *acceptor, eddy_callback *callback, void *data) {
  return eddy_task_submit("acceptor", run_steps, &acceptor, sizeof(eddy_acceptor *), callback,
                          data);
}

/* Slots under a limit, which several queues may share. A running attempt has one, except while it
 * waits for the queue (waiter.c). A free slot goes first to such an attempt whose wait is over, and
 * then to the oldest queue that has an entry to start. */
#include "internal.h"

#include <eddy/lowlevel/memory.h>

int eddy__slots_join(eddy_queue *queue) {
  const eddy_queue_options *options = &queue->options;
  queue_slots *slots = options->parent ? options->parent->slots : eddy_alloc(sizeof *slots);
  if (!slots)
    return -ENOMEM;
  if (!options->parent) {
    *slots = (queue_slots){.limit = options->limit ? options->limit : 1};
    eddy_list_init(&slots->ready);
    eddy_list_init(&slots->resuming);
  }
  slots->references++;
  queue->slots = slots;
  queue->rank = slots->queues_made++;
  return 0;
}

void eddy__slots_leave(eddy_queue *queue) {
  if (queue->slots && !--queue->slots->references)
    eddy_dealloc(queue->slots, sizeof *queue->slots);
}

eddy_queue *eddy__slots_next(const queue_slots *slots) {
  if (slots->taken >= slots->limit || eddy_list_empty(&slots->ready))
    return NULL;
  return EDDY_CONTAINER(slots->ready.next, eddy_queue, ready);
}

static void hand_out(queue_slots *slots) {
  while (slots->taken < slots->limit && !eddy_list_empty(&slots->resuming)) {
    queue_attempt *attempt = EDDY_CONTAINER(slots->resuming.next, queue_attempt, resuming);
    eddy__slots_acquire(attempt);
    eddy__slots_deliver_held(attempt);
  }
  eddy_queue *next = eddy__slots_next(slots);
  if (next)
    eddy__queue_wake(next);
}

static void list_as_ready(eddy_queue *queue) {
  eddy_link *ready = &queue->slots->ready, *younger = ready;
  while (younger->previous != ready &&
         EDDY_CONTAINER(younger->previous, eddy_queue, ready)->rank > queue->rank)
    younger = younger->previous;
  eddy_list_push(younger, &queue->ready);
}

void eddy__slots_update(eddy_queue *queue) {
  if (queue->throttled || queue->stop_code || !eddy__backlog_first(&queue->backlog))
    eddy_list_remove(&queue->ready);
  else if (eddy_list_empty(&queue->ready))
    list_as_ready(queue);
  hand_out(queue->slots);
}

void eddy__slots_acquire(queue_attempt *attempt) {
  attempt->has_slot = true;
  attempt->view.queue->slots->taken++;
}

void eddy__slots_release(queue_attempt *attempt) {
  eddy__slots_deliver_held(attempt);
  if (!attempt->has_slot)
    return;
  queue_slots *slots = attempt->view.queue->slots;
  attempt->has_slot = false;
  assert(slots->taken > 0);
  slots->taken--;
  hand_out(slots);
}

void eddy__slots_reacquire(queue_attempt *attempt, queue_waiter *waiter) {
  queue_slots *slots = attempt->view.queue->slots;
  assert(!attempt->held && !attempt->has_slot);
  attempt->held = waiter;
  eddy_list_push(&slots->resuming, &attempt->resuming);
  hand_out(slots);
}

void eddy__slots_deliver_held(queue_attempt *attempt) {
  queue_waiter *waiter = attempt->held;
  if (!waiter)
    return;
  attempt->held = NULL;
  eddy_list_remove(&attempt->resuming);
  eddy__waiter_deliver(waiter);
}

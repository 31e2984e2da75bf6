#include "loop.h"

void eddy__inbox_send(inbox *inbox, message *message) {
  struct message *newest = atomic_load_explicit(&inbox->newest, memory_order_relaxed);
  do
    message->next = newest;
  while (!atomic_compare_exchange_weak(&inbox->newest, &newest, message));
  /* The loop sets `sleeping` and then looks for messages, so one of us sees the other. */
  inbox_wake(inbox);
}

void eddy__inbox_deliver(inbox *inbox) {
  message *oldest = NULL, *next;
  for (message *each = atomic_exchange(&inbox->newest, NULL); each; each = next) {
    next = each->next;
    each->next = oldest;
    oldest = each;
  }
  for (message *each = oldest; each; each = next) {
    next = each->next;
    each->deliver(each);
  }
}

bool eddy__spin(spinner *spinner, bool (*ready)(void *data), void *data) {
  enum { MOST_MISSES = 6 };
  if (spinner->skips) {
    spinner->skips--;
    return false;
  }
  eddy_time end = eddy_real_now() + EDDY_US(20);
  do {
    /* Yielding, unlike pausing, also works when the other thread wants this core. */
    eddy__sys_thread_yield();
    if (ready(data)) {
      spinner->misses = 0;
      return true;
    }
  } while (eddy_real_now() < end);
  spinner->skips = (1U << spinner->misses) - 1;
  spinner->misses += spinner->misses < MOST_MISSES;
  return false;
}

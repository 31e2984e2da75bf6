/* A driver runs one libcurl multi handle on the loop. libcurl says which sockets and what timeout
 * to wait for, and the driver calls it when one of them is ready. These waits belong to no caller,
 * and do not keep the loop alive: the task that waits for a response does that.
 *
 * A driver is in one of four states:
 *
 *     closed   it has no multi handle. The first transfer opens it.
 *     busy     it has transfers, and its timer is libcurl's timeout.
 *     failing  it could not watch a socket, or libcurl itself failed. `failure` is set, and the
 *              timer is about to end every transfer with it.
 *     idle     it has no transfers, and keeps its connections for later ones. The loop's first
 *              driver stays so. A spare one is closed by its timer.
 *
 * Invariants:
 * - `transfers` is the length of `running`, and at most MOST_TRANSFERS.
 * - The timer is open whenever there are transfers, and `failure` is set only then.
 * - Nobody is woken from inside libcurl, which may not be re-entered. Its callbacks only add the
 *   response to `to_wake`. */
#include "transfer.h"

#include <eddy/io.h>
#include <eddy/lowlevel/memory.h>
#include <stdlib.h>

/* For each request, libcurl goes through lists as long as its handle has transfers. So when
 * a driver is full, further transfers go to spare drivers, which close soon after their last one.
 */
enum { MOST_TRANSFERS = 256, KEPT_CONNECTIONS = 256 };
#define SPARE_DRIVER_TIME EDDY_SECONDS(5)

struct driver {
  CURLM *multi;        /* NULL while the driver is not in use */
  eddy_runnable timer; /* open while there are transfers, or a spare driver waits for more */
  size_t transfers;
  eddy_link running, to_wake;
  int failure; /* to watch a socket; the timer then ends every transfer with it */
  bool spare;
  driver *next;
};

/* A wait for some events of one socket. When libcurl wants other events, this one is `dropped` and
 * a new one made. A cancelled wait still calls back, so that callback frees the old one. */
typedef struct {
  driver *driver;
  curl_socket_t fd;
  unsigned events;
  eddy_id wait;
  bool dropped;
} watch;

void eddy__transfer_wake_later(eddy_response *response) {
  if (eddy_list_empty(&response->wake_link))
    eddy_list_push(&response->driver->to_wake, &response->wake_link);
}

static void wake_responses(driver *self) {
  for (eddy_link *link; (link = eddy_list_pop(&self->to_wake));)
    eddy__response_wake(EDDY_CONTAINER(link, eddy_response, wake_link));
}

/* If we returned the failure to libcurl, it would leave its transfers waiting for ever. We do not
 * know which of them use the socket, so all of them fail. */
static void fail_transfers_soon(driver *self, int code) {
  if (self->transfers == 0)
    return;
  assert(self->timer.context);
  self->failure = code;
  eddy_runnable_schedule(&self->timer, EDDY_PHASE_PENDING);
}

static void run_libcurl(driver *self, curl_socket_t fd, int events) {
  int count;
  CURLMcode outcome = curl_multi_socket_action(self->multi, fd, events, &count);
  if (outcome > CURLM_OK) /* no transfer can be relied on to go on */
    fail_transfers_soon(self, outcome == CURLM_OUT_OF_MEMORY ? -ENOMEM : -EIO);
  for (CURLMsg *message; (message = curl_multi_info_read(self->multi, &count));) {
    char *response;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &response);
    eddy__response_finish((eddy_response *)response, message->data.result);
  }
  wake_responses(self);
}

static void arm(watch *self);

static int on_ready(int error, eddy_value ready, void *data) {
  watch *self = data;
  int events = (ready.number & EDDY_READABLE ? CURL_CSELECT_IN : 0) |
               (ready.number & EDDY_WRITABLE ? CURL_CSELECT_OUT : 0);
  if (!self->dropped && !error)
    run_libcurl(self->driver, self->fd, events);
  if (self->dropped) {
    free(self);
  } else if (error) {
    self->wait = error;
    fail_transfers_soon(self->driver, error);
  } else {
    arm(self);
  }
  return 0;
}

static void arm(watch *self) {
  assert(!self->dropped);
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  self->wait = eddy_wait_ready_cb(self->fd, self->events, on_ready, self);
  eddy_context_enter(caller);
  if (self->wait < 0)
    fail_transfers_soon(self->driver, (int)self->wait);
  else
    eddy_unref(self->wait);
}

static void drop(watch *self) {
  self->dropped = true;
  if (self->wait < 0)
    free(self);
  else if (eddy_cancel(self->wait) == 0)
    eddy_io_submit(); /* libcurl may be about to close the socket */
}

static int change_interest(CURL *easy, curl_socket_t fd, int what, void *data, void *old) {
  driver *self = data;
  if (old)
    drop(old);
  unsigned events =
      (what & CURL_POLL_IN ? EDDY_READABLE : 0) | (what & CURL_POLL_OUT ? EDDY_WRITABLE : 0);
  watch *fresh = events ? malloc(sizeof *fresh) : NULL;
  curl_multi_assign(self->multi, fd, fresh);
  if (fresh) {
    *fresh = (watch){.driver = self, .fd = fd, .events = events};
    arm(fresh);
  } else if (events) {
    fail_transfers_soon(self, -ENOMEM);
  }
  return 0;
}

static void close_driver(driver *self) {
  curl_multi_cleanup(self->multi);
  self->multi = NULL;
  if (self->timer.context)
    eddy_runnable_close(&self->timer);
}

static int on_timer(eddy_runnable *timer) {
  driver *self = EDDY_CONTAINER(timer, driver, timer);
  assert(self->transfers > 0 || (self->spare && !self->failure));
  if (self->transfers == 0)
    close_driver(self);
  else if (!self->failure)
    run_libcurl(self, CURL_SOCKET_TIMEOUT, 0);
  while (self->failure)
    eddy__response_abort(EDDY_CONTAINER(self->running.next, eddy_response, link), self->failure);
  wake_responses(self);
  return 0;
}

static int change_timer(CURLM *multi, long milliseconds, void *data) {
  driver *self = data;
  if (self->failure || self->transfers == 0)
    return 0;
  if (milliseconds < 0)
    eddy_runnable_unschedule(&self->timer);
  else
    eddy_runnable_schedule_at(&self->timer, eddy_deadline(EDDY_MS(milliseconds)));
  return 0;
}

static int open_driver(driver *self) {
  self->multi = curl_multi_init();
  if (!self->multi)
    return -ENOMEM;
  if (!self->running.next) {
    eddy_list_init(&self->running);
    eddy_list_init(&self->to_wake);
  }
  curl_multi_setopt(self->multi, CURLMOPT_SOCKETFUNCTION, change_interest);
  curl_multi_setopt(self->multi, CURLMOPT_SOCKETDATA, self);
  curl_multi_setopt(self->multi, CURLMOPT_TIMERFUNCTION, change_timer);
  curl_multi_setopt(self->multi, CURLMOPT_TIMERDATA, self);
  return 0;
}

static void free_drivers(void *first) {
  for (driver *self = first, *next; self; self = next) {
    next = self->next;
    if (self->multi) {
      /* The loop can run nothing more. */
      curl_multi_setopt(self->multi, CURLMOPT_SOCKETFUNCTION, NULL);
      curl_multi_setopt(self->multi, CURLMOPT_TIMERFUNCTION, NULL);
      close_driver(self);
    }
    if (self->spare)
      free(self);
  }
}

static driver *driver_with_room(void) {
  static const eddy_loop_state_type type = {sizeof(driver), free_drivers};
  driver *self = eddy_loop_state(&type);
  for (; self && self->transfers == MOST_TRANSFERS; self = self->next)
    if (!self->next && (self->next = calloc(1, sizeof *self)))
      self->next->spare = true;
  return self && (self->multi || open_driver(self) == 0) ? self : NULL;
}

/* libcurl's limit on connections counts those in use as well as the idle ones. If it were fixed,
 * then with many requests at once each would close its connection as it ended. So it grows with the
 * transfers, less the one that is ending when libcurl checks it. */
static void count_transfers(driver *self, int change) {
  static const eddy_runnable_type timer_type = {.name = "timer", .run = on_timer};
  if (!self->timer.context) {
    eddy_runnable_open(&self->timer, &timer_type, eddy_context_background());
    eddy_runnable_set_referenced(&self->timer, false);
  }
  self->transfers += change;
  assert(self->transfers <= MOST_TRANSFERS);
  assert((self->transfers == 0) == eddy_list_empty(&self->running));
  if (self->transfers == 0) {
    self->failure = 0;
    if (self->spare)
      eddy_runnable_schedule_at(&self->timer, eddy_deadline(SPARE_DRIVER_TIME));
    else
      eddy_runnable_close(&self->timer);
  }
  long most = self->spare ? MOST_TRANSFERS : KEPT_CONNECTIONS + (long)self->transfers - 1;
  curl_multi_setopt(self->multi, CURLMOPT_MAXCONNECTS, most);
}

int eddy__transfer_start(eddy_response *response) {
  assert(!response->running && !response->ended);
  driver *self = response->driver = driver_with_room();
  if (!self)
    return -ENOMEM;
  response->running = true;
  eddy_list_push(&self->running, &response->link);
  count_transfers(self, 1);
  if (curl_multi_add_handle(self->multi, response->easy) == CURLM_OK)
    return 0;
  eddy__transfer_stop(response);
  return -ENOMEM;
}

void eddy__transfer_stop(eddy_response *response) {
  driver *self = response->driver;
  if (!response->running)
    return;
  response->running = false;
  curl_multi_remove_handle(self->multi, response->easy);
  eddy_list_remove(&response->link);
  count_transfers(self, -1);
}

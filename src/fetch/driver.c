/* libcurl's multi-socket interface on the loop. Its waits belong to no caller, and keep nothing
 * alive: a task that waits for a response does that. */
#include "transfer.h"

#include <eddy/io.h>
#include <eddy/timer.h>
#include <stdlib.h>

enum { KEPT_CONNECTIONS = 256 };

struct driver {
  CURLM *multi;
  eddy_id timer;
  size_t transfers;
  eddy_link stirred;
};

/* One interest in one socket. A change of interest makes a new one, as the wait for the old one
 * calls back even when it is cancelled. That callback frees it. */
typedef struct {
  driver *driver;
  curl_socket_t fd;
  unsigned events;
  eddy_id wait;
  bool dropped;
} watch;

void eddy__transfer_stir(eddy_response *response) {
  if (eddy_list_empty(&response->news))
    eddy_list_push(&response->driver->stirred, &response->news);
}

static void act(driver *self, curl_socket_t fd, int events) {
  int count;
  curl_multi_socket_action(self->multi, fd, events, &count);
  for (CURLMsg *message; (message = curl_multi_info_read(self->multi, &count));) {
    char *response;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &response);
    eddy__response_conclude((eddy_response *)response, message->data.result);
  }
  for (eddy_link *link; (link = eddy_list_pop(&self->stirred));)
    eddy__response_wake(EDDY_CONTAINER(link, eddy_response, news));
}

static int arm(watch *self);

static int on_ready(int error, eddy_value ready, void *data) {
  watch *self = data;
  int events = (ready.number & EDDY_READABLE ? CURL_CSELECT_IN : 0) |
               (ready.number & EDDY_WRITABLE ? CURL_CSELECT_OUT : 0);
  if (!self->dropped)
    act(self->driver, self->fd, error ? CURL_CSELECT_ERR : events);
  if (!self->dropped)
    return arm(self);
  free(self);
  return 0;
}

static int arm(watch *self) {
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  self->wait = eddy_wait_ready_cb(self->fd, self->events, on_ready, self);
  eddy_context_enter(caller);
  return self->wait < 0 ? (int)self->wait : eddy_unref(self->wait);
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
  if (!fresh)
    return events ? -1 : 0;
  *fresh = (watch){.driver = self, .fd = fd, .events = events};
  return arm(fresh) < 0 ? -1 : 0;
}

static int on_timer(void *self) {
  act(self, CURL_SOCKET_TIMEOUT, 0);
  return 0;
}

static int change_timer(CURLM *multi, long milliseconds, void *data) {
  driver *self = data;
  eddy_error *current = eddy_error_swap(NULL);
  if (self->timer > 0)
    eddy_cancel(self->timer);
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  self->timer = milliseconds < 0 ? 0 : eddy_timeout(EDDY_MS(milliseconds), on_timer, self);
  eddy_context_enter(caller);
  if (self->timer > 0)
    eddy_unref(self->timer);
  eddy_error_release(eddy_error_swap(current));
  return self->timer < 0 ? -1 : 0;
}

static void finish_driver(void *data) {
  driver *self = data;
  if (!self->multi)
    return;
  /* The loop can run nothing more. */
  curl_multi_setopt(self->multi, CURLMOPT_SOCKETFUNCTION, NULL);
  curl_multi_setopt(self->multi, CURLMOPT_TIMERFUNCTION, NULL);
  curl_multi_cleanup(self->multi);
}

static driver *loop_driver(void) {
  static const eddy_loop_state_type type = {sizeof(driver), finish_driver};
  driver *self = eddy_loop_state(&type);
  if (!self || self->multi)
    return self;
  self->multi = curl_multi_init();
  if (!self->multi)
    return NULL;
  eddy_list_init(&self->stirred);
  curl_multi_setopt(self->multi, CURLMOPT_SOCKETFUNCTION, change_interest);
  curl_multi_setopt(self->multi, CURLMOPT_SOCKETDATA, self);
  curl_multi_setopt(self->multi, CURLMOPT_TIMERFUNCTION, change_timer);
  curl_multi_setopt(self->multi, CURLMOPT_TIMERDATA, self);
  return self;
}

/* libcurl's limit counts busy connections too. With a fixed one, a crowd of requests would each
 * close their connection. It is checked as a transfer ends, whose connection is by then a kept one.
 */
static void count_transfers(driver *self, int change) {
  self->transfers += change;
  curl_multi_setopt(self->multi, CURLMOPT_MAXCONNECTS,
                    KEPT_CONNECTIONS + (long)self->transfers - 1);
}

int eddy__transfer_start(eddy_response *response) {
  driver *self = response->driver = loop_driver();
  if (!self || curl_multi_add_handle(self->multi, response->easy) != CURLM_OK)
    return -ENOMEM;
  response->running = true;
  count_transfers(self, 1);
  return 0;
}

void eddy__transfer_stop(eddy_response *response) {
  driver *self = response->driver;
  if (!response->running)
    return;
  response->running = false;
  curl_multi_remove_handle(self->multi, response->easy);
  count_transfers(self, -1);
  if (self->transfers == 0)
    change_timer(self->multi, -1, self);
}

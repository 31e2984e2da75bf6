/* Listening and accepting.
 *
 * The request to the OS belongs to the listener, and not to an accept. It repeats, and each client
 * goes to the first accept in `waiters`, or else to the queue `unclaimed`. So one of those two is
 * always empty, and cancelling an accept is immediate and can lose no client.
 *
 * - Idle: there is no request. The next accept that has to wait starts one.
 * - Accepting: the request is active, even once no accept waits. When MOST_UNCLAIMED clients are
 *   queued it is cancelled, and the others wait in the kernel's backlog.
 * - Paused: the request failed for want of descriptors or memory. `runnable` is a timer, after
 *   which it starts again. Accepts go on waiting.
 * - Draining: the socket is closed, after its backlog was moved to `unclaimed`. An accept that
 *   finds that empty fails.
 * - Closing: the socket is closed, but the cancelled request has not had its last completion.
 *   `runnable` keeps the loop alive until then, and a client that still comes is reset.
 *
 * A listener with a `source` has no socket and no request. It asks the source for a client when an
 * accept starts, and when the source wakes it.
 *
 * `holds` counts who needs the memory: the user until the close, the request while closing, and
 * each eddy_serve_on(). */
#include "../stream/descriptor.h"
#include "net.h"

#include <eddy/task.h>
#include <stdlib.h>

/* The second only keeps a flood of new clients from prolonging a drain for ever. */
enum { MOST_UNCLAIMED = 64, MOST_DRAINED = 65536 };
#define RETRY_DELAY EDDY_MS(20)

struct eddy_listener {
  eddy_resource resource; /* first, for EDDY_AUTO */
  sys_handle handle;
  client_source *source; /* takes the place of `handle`, or is NULL */
  sys_request request;
  eddy_link waiters;
  byte_queue unclaimed;   /* of sys_handle */
  eddy_runnable runnable; /* open while paused or closing */
  unsigned holds;
  bool draining;
  eddy_address address;
  uint64_t socket_file; /* identifies the file that binding made, or is 0 */
};

typedef struct {
  eddy_op op;
  eddy_listener *listener;
  sys_handle *bare; /* gets the client, if no stream is wanted */
} accept_op;

static bool is_closed(const eddy_listener *listener) {
  return listener->resource.state != EDDY_RESOURCE_OPEN;
}

bool eddy__listener_is_ending(const eddy_listener *listener) {
  return listener->draining || is_closed(listener);
}

int eddy__listener_hold(eddy_listener *listener) {
  EDDY_TRY(eddy_resource_check(&listener->resource));
  listener->holds++;
  return 0;
}

void eddy__listener_release(eddy_listener *listener) {
  if (--listener->holds > 0)
    return;
  assert(is_closed(listener) && !sys_request_active(&listener->request));
  eddy_resource_retire(eddy_pointer(listener, free));
}

void eddy__reject_client(sys_handle client) {
  eddy__sys_reset_on_close(client);
  eddy__sys_close(client);
}

/* The stream must belong to the domain of the accept, and name its source line, whatever is running
 * when the client comes. */
static int give_client(eddy_op *op, sys_handle client) {
  sys_handle *bare = ((accept_op *)op)->bare;
  if (bare) {
    *bare = client;
    return 0;
  }
  eddy_stream *peer;
  const char *site = eddy_site;
  eddy_context *caller = eddy_context_enter(op->runnable.context);
  eddy_site_set(op->runnable.site);
  int result = eddy__socket_stream(client, ORIGIN_ACCEPTED, &peer);
  eddy_site_set(site);
  eddy_context_enter(caller);
  if (result < 0)
    eddy__reject_client(client);
  else
    op->value = eddy_stream_value(peer);
  return result;
}

static sys_handle take_unclaimed(eddy_listener *listener) {
  sys_handle client;
  queue_take(&listener->unclaimed, &client, sizeof client);
  return client;
}

static void fail_waiters(eddy_listener *listener, int code) {
  while (!eddy_list_empty(&listener->waiters))
    eddy_op_complete(EDDY_OP_OF(listener->waiters.next), code);
}

static int start_accepting(eddy_listener *listener) {
  assert(!is_closed(listener) && queue_size(&listener->unclaimed) == 0);
  if (sys_request_active(&listener->request) || listener->runnable.context)
    return 0;
  if (listener->draining || listener->source)
    return listener->draining ? -ECANCELED : 0;
  int64_t result = eddy__sys_accept(eddy__backend(), &listener->request, listener->handle);
  return result == SYS_PENDING ? 0 : (int)result;
}

static void resume(eddy_listener *listener) {
  int result = eddy_list_empty(&listener->waiters) ? 0 : start_accepting(listener);
  if (result < 0)
    fail_waiters(listener, result);
}

static int end_pause(eddy_runnable *runnable) {
  eddy_runnable_close(runnable);
  resume(EDDY_CONTAINER(runnable, eddy_listener, runnable));
  return 0;
}

static const eddy_runnable_type runnable_type = {.name = "listener", .run = end_pause};

static void handle_failure(eddy_listener *listener, int code) {
  assert(!sys_request_active(&listener->request) && !listener->runnable.context);
  if (code == -EINVAL || code == -EBADF || code == -ENOTSOCK) {
    fail_waiters(listener, code);
  } else if (code == -ECANCELED || code == -ECONNABORTED) {
    resume(listener);
  } else {
    /* Out of descriptors or memory. The client stays in the backlog, so trying again at once would
     * spin, and nothing tells when a descriptor comes free. */
    eddy_runnable_open(&listener->runnable, &runnable_type, eddy_context_background());
    eddy_runnable_set_referenced(&listener->runnable, false);
    eddy_runnable_schedule_at(&listener->runnable, eddy_deadline(RETRY_DELAY));
  }
}

static void place_client(eddy_listener *listener, sys_handle client) {
  assert(eddy_list_empty(&listener->waiters) || queue_size(&listener->unclaimed) == 0);
  if (!eddy_list_empty(&listener->waiters)) {
    eddy_op *op = EDDY_OP_OF(listener->waiters.next);
    eddy_op_complete(op, give_client(op, client));
  } else if (queue_append(&listener->unclaimed, &client, sizeof client) < 0) {
    eddy__reject_client(client);
  }
}

static void handle_client(eddy_listener *listener, sys_handle client) {
  place_client(listener, client);
  if (!sys_request_active(&listener->request))
    resume(listener);
  else if (queue_size(&listener->unclaimed) >= MOST_UNCLAIMED * sizeof client)
    eddy__sys_cancel(&listener->request);
}

static void accept_done(sys_request *request, int64_t result, const void *bytes) {
  eddy_listener *listener = EDDY_CONTAINER(request, eddy_listener, request);
  if (!is_closed(listener)) {
    if (result < 0)
      handle_failure(listener, (int)result);
    else
      handle_client(listener, eddy__sys_accepted(result));
    return;
  }
  if (result >= 0)
    eddy__reject_client(eddy__sys_accepted(result));
  if (!sys_request_active(request)) {
    eddy_runnable_close(&listener->runnable);
    eddy__listener_release(listener);
  }
}

/* Takes a client that is there already, without a request. */
static bool take_ready_client(eddy_listener *listener, sys_handle *client) {
  return listener->source ? listener->source->take(listener->source, client)
                          : eddy__sys_accept_now(listener->handle, client) == 0;
}

void eddy__listener_wake(eddy_listener *listener) {
  sys_handle client;
  while (!eddy_list_empty(&listener->waiters) && take_ready_client(listener, &client))
    place_client(listener, client);
}

static int64_t start_accept(eddy_op *op) {
  eddy_listener *listener = ((accept_op *)op)->listener;
  if (eddy_resource_check(&listener->resource) < 0)
    return -EBADF;
  if (queue_size(&listener->unclaimed) > 0)
    return give_client(op, take_unclaimed(listener));
  sys_handle client;
  if (listener->source && eddy_list_empty(&listener->waiters) &&
      take_ready_client(listener, &client))
    return give_client(op, client);
  int result = start_accepting(listener);
  if (result < 0)
    return result;
  eddy_list_push(&listener->waiters, &op->runnable.link);
  return EDDY_PENDING;
}

static const eddy_op_type accept_type = {
    .name = "accept",
    .size = sizeof(accept_op),
    .start = start_accept,
};

int(eddy_accept)(eddy_listener *listener, eddy_stream **peer) {
  accept_op accept = {.listener = listener};
  int result = (int)eddy_op_await(&accept_type, &accept.op);
  *peer = result < 0 ? NULL : accept.op.value.pointer;
  return result;
}

int eddy__accept_held(eddy_listener *listener, eddy_stream **peer) {
  return is_closed(listener) ? -ECANCELED : eddy_accept(listener, peer);
}

int eddy__accept_handle(eddy_listener *listener, sys_handle *client) {
  accept_op accept = {.listener = listener, .bare = client};
  return is_closed(listener) ? -ECANCELED : (int)eddy_op_await(&accept_type, &accept.op);
}

eddy_id(eddy_accept_cb)(eddy_listener *listener, eddy_callback *callback, void *data) {
  return eddy_op_submit(&accept_type, &(accept_op){.listener = listener}.op, callback, data);
}

/* The socket is closed and never shut down, since another process may be accepting from it too. */
static void stop_listening(eddy_listener *listener) {
  if (listener->source) {
    listener->source->leave(listener->source);
    listener->source = NULL;
    return;
  }
  /* By now another server may have put its own socket at the path. */
  if (listener->socket_file && eddy__sys_socket_file(&listener->address) == listener->socket_file)
    eddy__sys_socket_file_remove(&listener->address);
  eddy__sys_close(listener->handle);
}

void eddy_listener_drain(eddy_listener *listener) {
  if (listener && eddy_resource_check(&listener->resource) < 0)
    eddy_print_mistake(-EBADF);
  if (!listener || eddy__listener_is_ending(listener))
    return;
  sys_handle client;
  for (int taken = 0; taken < MOST_DRAINED && take_ready_client(listener, &client); taken++)
    place_client(listener, client);
  listener->draining = true;
  if (listener->runnable.context)
    eddy_runnable_close(&listener->runnable);
  if (sys_request_active(&listener->request)) {
    eddy__sys_cancel(&listener->request);
    eddy_io_submit();
  }
  stop_listening(listener);
  resume(listener);
}

void eddy_listener_close(eddy_listener *listener) {
  if (!listener || eddy_resource_mark_closed(&listener->resource) < 0)
    return;
  fail_waiters(listener, -ECANCELED);
  while (queue_size(&listener->unclaimed) > 0)
    eddy__reject_client(take_unclaimed(listener));
  if (listener->runnable.context)
    eddy_runnable_close(&listener->runnable);
  if (sys_request_active(&listener->request)) {
    listener->holds++;
    eddy_runnable_open(&listener->runnable, &runnable_type, eddy_context_background());
    eddy__sys_cancel(&listener->request);
    eddy_io_submit();
  }
  if (!listener->draining)
    stop_listening(listener);
  eddy__listener_release(listener);
}

static void close_resource(eddy_resource *resource) {
  eddy_listener_close(EDDY_CONTAINER(resource, eddy_listener, resource));
}

int eddy__listener_of_source(client_source *source, const eddy_address *address,
                             eddy_listener **made) {
  eddy_listener *listener = malloc(sizeof *listener);
  if (!listener)
    return -ENOMEM;
  *listener = (eddy_listener){
      .source = source,
      .request.complete = accept_done,
      .holds = 1,
      .address = *address,
  };
  eddy_list_init(&listener->waiters);
  eddy_resource_open(&listener->resource, "listener", close_resource);
  *made = listener;
  return 0;
}

static int new_listener(sys_handle handle, eddy_listener **made) {
  if (!eddy_context_current())
    return -EPERM;
  eddy_address address;
  EDDY_TRY(eddy__sys_socket_address(handle, false, &address));
  EDDY_TRY(eddy__listener_of_source(NULL, &address, made));
  (*made)->handle = handle;
  return 0;
}

int(eddy_listener_adopt)(int fd, eddy_listener **listener) {
  sys_handle handle = sys_handle_of_descriptor(fd);
  int result = eddy__sys_listener_adopt(handle);
  if (result == -EINVAL)
    return eddy_fail(result, "descriptor %d is not listening", fd);
  return result ?: new_listener(handle, listener);
}

int(eddy_listen_on)(const eddy_address *address, const eddy_listen_options *options,
                    eddy_listener **listener) {
  eddy_listen_options settings = options ? *options : (eddy_listen_options){0};
  sys_handle handle;
  int result = eddy__sys_socket_open(address->family, SYS_SOCKET_STREAM, &handle);
  if (result < 0)
    return eddy__fail_at(result, "listen on", address);
  result = eddy__sys_bind(handle, address,
                          (sys_bind_options){true, settings.reuse_port, settings.ipv6_only});
  uint64_t socket_file = result == 0 ? eddy__sys_socket_file(address) : 0;
  if (result == 0)
    result = eddy__sys_listen(handle, settings.backlog) ?: new_listener(handle, listener);
  if (result < 0) {
    if (socket_file)
      eddy__sys_socket_file_remove(address);
    eddy__sys_close(handle);
    return eddy__fail_at(result, "listen on", address);
  }
  (*listener)->socket_file = socket_file;
  return 0;
}

int(eddy_listen)(const char *text, const eddy_listen_options *options, eddy_listener **listener) {
  eddy_address address;
  return eddy__parse_local_address(text, &address) ?: eddy_listen_on(&address, options, listener);
}

const eddy_address *eddy_listener_address(const eddy_listener *listener) {
  return &listener->address;
}

/* Listening and accepting. The kernel hands clients to the listener, not to an accept, so that
 * cancelling an accept is immediate and can lose nobody. */
#include "../stream/descriptor.h"
#include "net.h"
#include "sys/linux/requests.h"

#include <eddy/task.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_UNCLAIMED = 64 };
#define RETRY_DELAY EDDY_MS(20)

struct eddy_listener {
  eddy_resource resource; /* first, for EDDY_AUTO */
  sys_request io;
  eddy_link waiters;
  byte_queue unclaimed; /* descriptors that came while no accept was waiting */
  /* Open during a pause after a failure, and from the close to the request's last report. */
  eddy_runnable keeper;
  unsigned holds;
  eddy_address address;
  ino_t socket_file; /* the file that binding made, or 0 */
};

typedef struct {
  eddy_op op;
  eddy_listener *listener;
} accept_op;

static bool is_closed(const eddy_listener *listener) {
  return listener->resource.state != EDDY_RESOURCE_OPEN;
}

int eddy__listener_hold(eddy_listener *listener) {
  EDDY_TRY(eddy_resource_check(&listener->resource));
  listener->holds++;
  return 0;
}

void eddy__listener_release(eddy_listener *listener) {
  if (--listener->holds == 0)
    eddy_resource_retire(eddy_pointer(listener, free));
}

static void turn_away(int fd) {
  eddy__socket_arm_reset(fd);
  close(fd);
}

/* The stream belongs to the domain and line of the accept, whoever happens to be running. */
static int give_client(eddy_op *op, int fd) {
  eddy_stream *peer;
  const char *site = eddy_site;
  eddy_context *caller = eddy_context_enter(op->runnable.context);
  eddy_site_set(op->runnable.site);
  int result = eddy__socket_stream(fd, ORIGIN_ACCEPTED, &peer);
  eddy_site_set(site);
  eddy_context_enter(caller);
  if (result < 0)
    turn_away(fd);
  else
    op->value = eddy_stream_value(peer);
  return result;
}

static int take_unclaimed(eddy_listener *listener) {
  int fd;
  queue_take(&listener->unclaimed, &fd, sizeof fd);
  return fd;
}

static void fail_waiters(eddy_listener *listener, int code) {
  while (!eddy_list_empty(&listener->waiters))
    eddy_op_complete(EDDY_OP_OF(listener->waiters.next), code);
}

static int start_accepting(eddy_listener *listener) {
  if (sys_request_active(&listener->io) || listener->keeper.context)
    return 0;
  int64_t result = eddy__linux_start(eddy__backend(), &listener->io);
  return result == EDDY_PENDING ? 0 : (int)result;
}

static void resume(eddy_listener *listener) {
  int result = eddy_list_empty(&listener->waiters) ? 0 : start_accepting(listener);
  if (result < 0)
    fail_waiters(listener, result);
}

static int end_pause(eddy_runnable *keeper) {
  eddy_runnable_close(keeper);
  resume(EDDY_CONTAINER(keeper, eddy_listener, keeper));
  return 0;
}

static const eddy_runnable_type keeper_type = {.name = "listener", .run = end_pause};

static void handle_failure(eddy_listener *listener, int code) {
  if (code == -EINVAL || code == -EBADF || code == -ENOTSOCK) {
    fail_waiters(listener, code);
  } else if (code == -ECANCELED || code == -ECONNABORTED) {
    resume(listener);
  } else {
    /* Out of descriptors or memory. The client stays in the backlog, so trying again at once would
     * spin, and nothing tells when a descriptor comes free. */
    eddy_runnable_open(&listener->keeper, &keeper_type, eddy_context_background());
    eddy_runnable_set_referenced(&listener->keeper, false);
    eddy_runnable_schedule_at(&listener->keeper, eddy_deadline(RETRY_DELAY));
  }
}

static void handle_client(eddy_listener *listener, int fd) {
  if (!eddy_list_empty(&listener->waiters)) {
    eddy_op *op = EDDY_OP_OF(listener->waiters.next);
    eddy_op_complete(op, give_client(op, fd));
  } else if (queue_append(&listener->unclaimed, &fd, sizeof fd) < 0) {
    turn_away(fd);
  }
  if (!sys_request_active(&listener->io))
    resume(listener);
  else if (queue_size(&listener->unclaimed) >= MOST_UNCLAIMED * sizeof fd)
    eddy__sys_cancel(&listener->io);
}

static void report_client(sys_request *io, int64_t result, const void *bytes) {
  eddy_listener *listener = EDDY_CONTAINER(io, eddy_listener, io);
  if (!is_closed(listener)) {
    (result < 0 ? handle_failure : handle_client)(listener, (int)result);
    return;
  }
  if (result >= 0)
    turn_away((int)result);
  if (!sys_request_active(io)) {
    eddy_runnable_close(&listener->keeper);
    eddy__listener_release(listener);
  }
}

static int64_t start_accept(eddy_op *op) {
  eddy_listener *listener = ((accept_op *)op)->listener;
  if (eddy_resource_check(&listener->resource) < 0)
    return -EBADF;
  if (queue_size(&listener->unclaimed) > 0)
    return give_client(op, take_unclaimed(listener));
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

eddy_id(eddy_accept_cb)(eddy_listener *listener, eddy_callback *callback, void *data) {
  return eddy_op_submit(&accept_type, &(accept_op){.listener = listener}.op, callback, data);
}

static ino_t socket_file_at(const eddy_address *address) {
  struct stat status;
  bool has_file = address->family == EDDY_UNIX && !address->abstract;
  return has_file && lstat(address->path, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino
                                                                                    : 0;
}

void eddy_listener_close(eddy_listener *listener) {
  if (!listener || eddy_resource_mark_closed(&listener->resource) < 0)
    return;
  fail_waiters(listener, -ECANCELED);
  while (queue_size(&listener->unclaimed) > 0)
    turn_away(take_unclaimed(listener));
  if (listener->keeper.context)
    eddy_runnable_close(&listener->keeper);
  if (sys_request_active(&listener->io)) {
    listener->holds++;
    eddy_runnable_open(&listener->keeper, &keeper_type, eddy_context_background());
    eddy__sys_cancel(&listener->io);
    eddy_io_submit();
  }
  /* By now a successor may have put its own socket at the path. */
  if (listener->socket_file && socket_file_at(&listener->address) == listener->socket_file)
    unlink(listener->address.path);
  close(listener->io.os.fd);
  eddy__listener_release(listener);
}

static void close_resource(eddy_resource *resource) {
  eddy_listener_close(EDDY_CONTAINER(resource, eddy_listener, resource));
}

static int new_listener(int fd, eddy_listener **made) {
  if (!eddy_context_current())
    return -EPERM;
  eddy_address address;
  EDDY_TRY(eddy__socket_address(fd, false, &address));
  eddy_listener *listener = malloc(sizeof *listener);
  if (!listener)
    return -ENOMEM;
  *listener = (eddy_listener){
      .io = {.os.kind = REQUEST_ACCEPT, .os.fd = fd, .complete = report_client},
      .holds = 1,
      .address = address,
  };
  eddy_list_init(&listener->waiters);
  eddy_resource_open(&listener->resource, "listener", close_resource);
  *made = listener;
  return 0;
}

int(eddy_listener_adopt)(int fd, eddy_listener **listener) {
  int listening = eddy__get_option(fd, SO_ACCEPTCONN);
  if (listening <= 0)
    return listening ?: eddy_fail(-EINVAL, "descriptor %d is not listening", fd);
  if (fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK) < 0)
    return -errno;
  return new_listener(fd, listener);
}

int(eddy_listen_on)(const eddy_address *address, const eddy_listen_options *options,
                    eddy_listener **listener) {
  eddy_listen_options settings = options ? *options : (eddy_listen_options){0};
  int fd = eddy__socket(address->family, SOCK_STREAM);
  if (fd < 0)
    return eddy__fail_at(fd, "listen on", address);
  int result =
      eddy__bind(fd, address, (bind_options){true, settings.reuse_port, settings.ipv6_only});
  ino_t socket_file = result == 0 ? socket_file_at(address) : 0;
  if (result == 0)
    result = listen(fd, settings.backlog ?: INT_MAX) < 0 ? -errno : new_listener(fd, listener);
  if (result < 0) {
    if (socket_file)
      unlink(address->path);
    close(fd);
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

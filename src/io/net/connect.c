/* Connecting: to one address, or to the first of several that answers (RFC 8305).
 *
 * An attempt on one address is a socket and one request to the OS. If that is cancelled after the
 * handshake has succeeded, it still counts as connected.
 *
 * Several addresses are raced, with a task for each attempt, all in one scope. Each attempt gets a
 * head start over the next, which ends early if any attempt fails. The first that connects is the
 * winner, and cancels the scope. Any that connects after it closes its socket, so at most one
 * socket outlives the race. If there is no winner, the caller gets all the failures. */
#include "../stream/descriptor.h"
#include "net.h"

#include <eddy/lowlevel/steps.h>
#include <eddy/task.h>
#include <stdlib.h>

#define DEFAULT_ATTEMPT_DELAY EDDY_MS(250)
#define FULL_BACKLOG_DELAY EDDY_MS(5)

/* Options that borrow nothing. */
typedef struct {
  eddy_family family;
  eddy_address local; /* of no family, if there is none */
  eddy_time attempt_delay;
} settings;

static settings settings_of(const eddy_connect_options *options) {
  eddy_connect_options given = options ? *options : (eddy_connect_options){0};
  return (settings){given.family, given.local ? *given.local : (eddy_address){0},
                    given.attempt_delay ?: DEFAULT_ATTEMPT_DELAY};
}

typedef struct {
  request_op base;
  sys_handle handle;
  const eddy_address *address;
} handshake_op;

static int64_t start_handshake(eddy_op *op) {
  handshake_op *self = (handshake_op *)op;
  self->base.request.complete = eddy__request_op_complete;
  return eddy__sys_connect(eddy__backend(), &self->base.request, self->handle, self->address);
}

static const eddy_op_type handshake_type = {
    .name = "connect",
    .size = sizeof(handshake_op),
    .start = start_handshake,
    .cancel = eddy__request_op_cancel,
};

static int establish(sys_handle handle, const eddy_address *address) {
  for (;;) {
    handshake_op handshake = {.handle = handle, .address = address};
    int result = (int)eddy_op_await(&handshake_type, &handshake.base.op);
    if (result != -EAGAIN)
      return result;
    /* A unix socket whose backlog is full refuses instead of waiting, and gives no event. */
    eddy_error_release(eddy_error_take(result));
    EDDY_TRY(eddy_sleep(FULL_BACKLOG_DELAY));
  }
}

static int connect_one(const eddy_address *address, const settings *settings,
                       sys_handle *connected) {
  int result = eddy__sys_socket_open(address->family, SYS_SOCKET_STREAM, connected);
  if (result < 0)
    return eddy__fail_at(result, "connect to", address);
  if (settings->local.family != EDDY_FAMILY_ANY)
    result =
        eddy__sys_bind(*connected, &settings->local, (sys_bind_options){.reuse_address = true});
  result = result ?: establish(*connected, address);
  if (result == 0)
    return 0;
  eddy__sys_close(*connected);
  return eddy__fail_at(result, "connect to", address);
}

typedef struct {
  const settings *settings;
  const eddy_address *addresses;
  size_t count;
  size_t next[2];  /* where the search goes on for the first address's family, and for the others */
  bool other_turn; /* which of those goes next */
  eddy_scope *all; /* cancelled by the winner */
  eddy_scope *pause; /* cancelled by a loser, so that the next attempt starts at once */
  eddy_error *failures;
  sys_handle winner;
} race;

/* The families take turns, so that one that is broken costs a single delay. */
static const eddy_address *next_address(race *self) {
  for (;;) {
    assert(self->next[0] < self->count || self->next[1] < self->count);
    bool other = self->other_turn;
    self->other_turn = !other;
    while (self->next[other] < self->count) {
      const eddy_address *address = &self->addresses[self->next[other]++];
      if ((address->family != self->addresses[0].family) == other)
        return address;
    }
  }
}

static int attempt(void *data) {
  race *self = data;
  sys_handle handle;
  int result =
      eddy_cancelled() ? -ECANCELED : connect_one(next_address(self), self->settings, &handle);
  if (result < 0) {
    self->failures = eddy_error_add(self->failures, eddy_error_take(result));
    if (self->pause)
      eddy_scope_cancel(self->pause);
  } else if (!sys_handle_is_open(self->winner)) {
    self->winner = handle;
    eddy_scope_cancel(self->all);
  } else {
    eddy__sys_close(handle);
  }
  return 0;
}

static void give_head_start(race *self) {
  EDDY_SCOPE(pause);
  self->pause = pause;
  eddy_sleep(self->settings->attempt_delay);
  self->pause = NULL;
}

static int run_attempts(race *self) {
  EDDY_SCOPE(all, .name = "connect");
  self->all = all;
  for (size_t i = 1; i <= self->count; i++) {
    EDDY_TRY(eddy_spawn(all, attempt, self));
    if (i < self->count)
      give_head_start(self);
  }
  return eddy_scope_join(all);
}

static int connect_first(const eddy_address *addresses, size_t count, const settings *settings,
                         sys_handle *connected) {
  race self = {
      .settings = settings, .addresses = addresses, .count = count, .winner = SYS_NO_HANDLE};
  int result = run_attempts(&self);
  *connected = self.winner;
  bool won = sys_handle_is_open(self.winner);
  if (!won && result == 0) {
    assert(self.failures);
    return eddy_rethrow(self.failures);
  }
  eddy_error_release(self.failures);
  return won ? 0 : result;
}

static int connect_any(const eddy_address *addresses, size_t count, const settings *settings,
                       eddy_stream **stream) {
  if (!eddy_task_current())
    return eddy_fail(-EPERM, "connecting waits, so it needs a task, or its callback form");
  if (count == 0)
    return eddy_fail(-EINVAL, "there is no address to connect to");
  EDDY_TRY(eddy_checkpoint());
  sys_handle handle;
  int result = count == 1 ? connect_one(addresses, settings, &handle)
                          : connect_first(addresses, count, settings, &handle);
  if (result < 0)
    return result;
  result = eddy__socket_stream(handle, ORIGIN_CONNECTED, stream);
  if (result < 0)
    eddy__sys_close(handle);
  return result;
}

/* Reads `text` only before it first suspends. */
static int connect_text(const char *text, const settings *settings, eddy_stream **stream) {
  endpoint parts;
  if (!eddy__names_host(text, &parts)) {
    eddy_address address;
    return eddy_address_parse(text, &address) ?: connect_any(&address, 1, settings, stream);
  }
  eddy_addresses *found;
  EDDY_TRY(eddy_lookup(parts.host, parts.port, settings->family ?: settings->local.family, &found));
  int result = connect_any(found->items, found->count, settings, stream);
  free(found);
  return result;
}

int(eddy_connect)(const char *address, const eddy_connect_options *options, eddy_stream **stream) {
  settings settings = settings_of(options);
  return (int)EDDY_ONE_AWAIT(connect_text(address, &settings, stream));
}

int(eddy_connect_to)(const eddy_address *addresses, size_t count,
                     const eddy_connect_options *options, eddy_stream **stream) {
  settings settings = settings_of(options);
  return (int)EDDY_ONE_AWAIT(connect_any(addresses, count, &settings, stream));
}

typedef struct {
  settings settings;
  const char *text; /* or else the addresses */
  const eddy_address *addresses;
  size_t count;
} connect_arguments;

static int connect_to_copy(const connect_arguments *call, eddy_stream **stream) {
  eddy_address *copy = calloc(call->count ?: 1, sizeof *copy);
  if (!copy)
    return -ENOMEM;
  for (size_t i = 0; i < call->count; i++)
    copy[i] = call->addresses[i];
  int result = connect_any(copy, call->count, &call->settings, stream);
  free(copy);
  return result;
}

static int64_t connect_steps(void *arguments, eddy_value *result) {
  const connect_arguments *call = arguments;
  eddy_stream *stream = NULL;
  EDDY_TRY(call->text ? connect_text(call->text, &call->settings, &stream)
                      : connect_to_copy(call, &stream));
  *result = eddy_stream_value(stream);
  return 0;
}

eddy_id(eddy_connect_cb)(const char *address, const eddy_connect_options *options,
                         eddy_callback *callback, void *data) {
  connect_arguments call = {.settings = settings_of(options), .text = address};
  return eddy_task_submit("connect", connect_steps, &call, sizeof call, callback, data);
}

eddy_id(eddy_connect_to_cb)(const eddy_address *addresses, size_t count,
                            const eddy_connect_options *options, eddy_callback *callback,
                            void *data) {
  connect_arguments call = {
      .settings = settings_of(options), .addresses = addresses, .count = count};
  return eddy_task_submit("connect", connect_steps, &call, sizeof call, callback, data);
}

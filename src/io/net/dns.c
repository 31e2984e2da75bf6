/* Name lookups. Each owns its memory, since it may outlive its caller and even its loop. */
#include "net.h"
#include "sys/addresses.h"

#include <eddy/lowlevel/op.h>
#include <eddy/pool.h>
#include <eddy/task.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  char host[256];       /* to look up, or empty for a reverse lookup */
  eddy_address address; /* to look up in reverse, or the family and port of the results */
  void *answer;
} query;

typedef struct {
  eddy_op op;
  const char *host;
  eddy_address address;
} lookup_op;

static int find_addresses(void *data) {
  query *self = data;
  eddy_addresses *found;
  const char *reason;
  int result = eddy__sys_lookup(self->host, self->address.family, &found, &reason);
  if (result < 0)
    return eddy_fail(result, "cannot look up %s: %s", self->host, reason);
  for (size_t i = 0; i < found->count; i++)
    found->items[i].port = self->address.port;
  self->answer = found;
  return 0;
}

static int find_name(void *data) {
  query *self = data;
  eddy_name *name = self->answer = malloc(sizeof *name);
  if (!name)
    return -ENOMEM;
  const char *reason;
  int result = eddy__sys_lookup_name(&self->address, name, &reason);
  if (result == 0)
    return 0;
  return eddy_fail(result, "cannot look up %s: %s", eddy_address_host(&self->address).text, reason);
}

static void drop_query(void *data) {
  query *self = data;
  free(self->answer);
  free(self);
}

static int check_lookup(const lookup_op *lookup) {
  eddy_family family = lookup->address.family;
  if (family == EDDY_UNIX || (!lookup->host && family == EDDY_FAMILY_ANY))
    return eddy_fail(-EINVAL, "only IP addresses have names");
  if (lookup->host && !lookup->host[0])
    return eddy_fail(-EINVAL, "the name to look up is empty");
  if (lookup->host && strlen(lookup->host) >= sizeof((query){0}).host)
    return eddy_fail(-ENAMETOOLONG, "a host name is limited to 255 bytes");
  return 0;
}

static int64_t start_lookup(eddy_op *op) {
  const lookup_op *lookup = (lookup_op *)op;
  EDDY_TRY(check_lookup(lookup));
  query *self = calloc(1, sizeof *self);
  if (!self)
    return -ENOMEM;
  self->address = lookup->address;
  if (lookup->host)
    memcpy(self->host, lookup->host, strlen(lookup->host));
  return eddy_work_start_detached(op, lookup->host ? find_addresses : find_name,
                                  eddy_pointer(self, drop_query));
}

/* The caller gets the answer, without the query around it. */
static void finish_lookup(eddy_op *op) {
  if (op->value.drop != drop_query)
    return;
  query *self = op->value.pointer;
  op->value = eddy_pointer(self->answer, free);
  free(self);
}

static const eddy_op_type lookup_type = {
    .name = "lookup",
    .size = sizeof(lookup_op),
    .start = start_lookup,
    .cancel = eddy_work_cancel,
    .finish = finish_lookup,
};

int(eddy_lookup)(const char *host, uint16_t port, eddy_family family, eddy_addresses **addresses) {
  lookup_op lookup = {.host = host, .address = {.family = family, .port = port}};
  int result = (int)eddy_op_await(&lookup_type, &lookup.op);
  *addresses = result < 0 ? NULL : lookup.op.value.pointer;
  return result;
}

eddy_id(eddy_lookup_cb)(const char *host, uint16_t port, eddy_family family,
                        eddy_callback *callback, void *data) {
  lookup_op lookup = {.host = host, .address = {.family = family, .port = port}};
  return eddy_op_submit(&lookup_type, &lookup.op, callback, data);
}

int(eddy_lookup_name)(const eddy_address *address, eddy_name **name) {
  lookup_op lookup = {.address = *address};
  int result = (int)eddy_op_await(&lookup_type, &lookup.op);
  *name = result < 0 ? NULL : lookup.op.value.pointer;
  return result;
}

eddy_id(eddy_lookup_name_cb)(const eddy_address *address, eddy_callback *callback, void *data) {
  return eddy_op_submit(&lookup_type, &(lookup_op){.address = *address}.op, callback, data);
}

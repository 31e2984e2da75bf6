#include "mock_redis.h"

#include <eddy/lowlevel/transport.h>
#include <endian.h>

#define INFO "$|redis_version:7.0.0|aof_enabled:1|maxmemory_policy:noeviction|cluster_enabled:1|"

_Thread_local mock_redis redis;

typedef struct {
  buffer replies;
  size_t sent;
} connection;

static void pack(buffer *record, eddy_bytes numbers) {
  while (numbers.size) {
    char digits[24] = "";
    eddy_bytes word = take_until(&numbers, ' ');
    memcpy(digits, word.data, MIN(word.size, sizeof digits - 1));
    uint64_t number = htole64(strtoll(digits, NULL, 10));
    append(record, &number, sizeof number);
  }
}

static void add_line(buffer *replies, eddy_bytes line) {
  BUFFER(string);
  bool is_text = starts(line, "$"), is_record = starts(line, "=");
  for (size_t i = 1; is_text && i < line.size; i++)
    append(&string, line.data[i] == '|' ? "\r\n" : &line.data[i], line.data[i] == '|' ? 2 : 1);
  if (is_record)
    pack(&string, (eddy_bytes){line.data + 1, line.size - 1});
  if (is_text || is_record) {
    append_format(replies, "$%zu\r\n", string.size);
    line = contents(string);
  }
  append(replies, line.data, line.size);
  append(replies, "\r\n", 2);
}

static void answer(connection *self, eddy_bytes name) {
  eddy_bytes rest = redis.script, heading = take_until(&rest, '\n');
  bool is_request = same(name, literal("EVALSHA"));
  if (same(take(&heading, 1), literal(">")) && same(heading, name)) {
    while (rest.size && !starts(rest, ">"))
      add_line(&self->replies, take_until(&rest, '\n'));
    redis.script = rest;
    redis.requests += is_request;
    redis.unconfirmed |= is_request;
  } else if (same(name, literal("INFO"))) {
    add_line(&self->replies, literal(INFO));
  } else if (!is_request && !same(name, literal("XREAD"))) {
    add_line(&self->replies, literal("+OK"));
  }
  redis.unconfirmed &= !same(name, literal("INFO"));
}

static size_t take_count(eddy_bytes *command, const char *kind) {
  CHECK(starts(*command, kind));
  return strtoul(take_until(command, '\n').data + 1, NULL, 10);
}

/* A command must be whole. */
static ssize_t write_command(void *state, const void *bytes, size_t size) {
  eddy_bytes command = {bytes, size};
  for (size_t i = 0, count = take_count(&command, "*"); i < count; i++) {
    eddy_bytes argument = take(&command, take_count(&command, "$"));
    CHECK(same(take(&command, 2), literal("\r\n")));
    if (i == 0)
      answer(state, argument);
  }
  CHECK(command.size == 0);
  return (ssize_t)size;
}

static ssize_t read_replies(void *state, void *room, size_t size) {
  connection *self = state;
  size = MIN(size, self->replies.size - self->sent);
  memcpy(room, contents(self->replies).data + self->sent, size);
  self->sent += size;
  return (ssize_t)size;
}

static void hang_up(void *state) {
  redis.connections--;
  buffer_free(&((connection *)state)->replies);
  free(state);
}

int __wrap_eddy_connect(const char *address, const void *options, eddy_stream **stream) {
  static const eddy_transport transport = {"mock Redis", read_replies, write_command,
                                           .close = hang_up};
  if (!redis.script.data)
    return -ECONNREFUSED;
  redis.connections++;
  return eddy_stream_new(&transport, calloc(1, sizeof(connection)), NULL, stream);
}

int __real_eddy_write(eddy_stream *stream, const void *bytes, size_t size);

/* With the reply in place before the first read, a read that finds none means the end. */
int __wrap_eddy_write(eddy_stream *stream, const void *bytes, size_t size) {
  return __real_eddy_write(stream, bytes, size) ?: eddy_flush(stream);
}

int __wrap_eddy_tls_connect(const char *address, const void *options, eddy_stream **stream) {
  CHECK(!"the URL asked for no TLS");
}

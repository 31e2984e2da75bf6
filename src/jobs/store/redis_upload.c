/* Telling a slow link from a silent server while a command is on its way.
 *
 * Redis says nothing until it has the whole command, and a write that has returned proves little:
 * megabytes may still wait in the kernel, or in a proxy or tunnel. So there are two signs of
 * progress. The first is that the other end of the TCP connection acknowledges more bytes. That end
 * may be a proxy, which takes everything at once and passes it on slowly. So for a large command
 * the second is that the server, asked on another connection, has read more bytes from its clients.
 * Those may have come from other clients, so this sign counts only for a time that depends on the
 * size of the command. */
#include "redis.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#define LOOK_PERIOD EDDY_MS(500)

/* A server is silent while it runs a command, which takes longer for more bytes. */
#define RUNNING_TIME_PER_BYTE ((eddy_time)50)

/* The server must read this much within the longest silence. It is more than the renewals of a few
 * leases add up to, and less than a link of 64 kbit/s carries. */
enum { LEAST_INTAKE = 32 * 1024 };

static void put_off_deadline(const redis_upload *upload) {
  eddy_time running = (eddy_time)upload->size * RUNNING_TIME_PER_BYTE;
  eddy_scope_set_deadline(upload->scope, eddy_deadline(REDIS_LONGEST_SILENCE + running));
}

/* SIOCOUTQ gives the bytes that are unacknowledged, and SIOCOUTQNSD those of them not yet sent. */
static size_t kernel_queue(const redis_upload *upload, unsigned long request) {
  int size;
  return ioctl(eddy_stream_descriptor(upload->connection->stream), request, &size) == 0 ? size : 0;
}

static int look_at_socket(void *data) {
  redis_upload *upload = data;
  size_t left = eddy_stream_unsent(upload->connection->stream) + kernel_queue(upload, SIOCOUTQ);
  if (left != upload->undelivered)
    put_off_deadline(upload);
  upload->undelivered = left;
  return 0;
}

/* A proxy that is full still acknowledges what was sent to it. A broken path does not. */
static bool awaits_acknowledgement(const redis_upload *upload) {
  return kernel_queue(upload, SIOCOUTQ) > kernel_queue(upload, SIOCOUTQNSD);
}

/* Returns how many bytes the server has read from all its clients, or 0 if it does not say, or if
 * its address now leads to another server. */
static int64_t ask_for_intake(const redis_connection *uploading) {
  redis_connection *other;
  int64_t intake = 0;
  int result = eddy__redis_take(uploading->store, uploading->node, &other);
  if (result == 0) {
    result = REDIS(other, "INFO", "stats");
    if (result == 0 && other->generation == uploading->generation)
      intake = eddy__redis_info_number(other, "total_net_input_bytes");
    eddy__redis_give_back(other);
  }
  if (result < 0)
    eddy_error_release(eddy_error_take(result));
  return intake;
}

static int follow_intake(void *data) {
  const redis_upload *upload = data;
  eddy_time end = eddy_deadline((eddy_time)(upload->size / LEAST_INTAKE) * REDIS_LONGEST_SILENCE);
  for (int64_t counted = 0; eddy_now() < end;) {
    EDDY_TRY(eddy_sleep(LOOK_PERIOD));
    int64_t intake = ask_for_intake(upload->connection);
    if (intake <= 0 || (counted && intake - counted < LEAST_INTAKE))
      continue;
    if (counted && !awaits_acknowledgement(upload))
      put_off_deadline(upload);
    counted = intake;
  }
  return 0;
}

int eddy__redis_watch_upload(redis_upload *upload) {
  EDDY_TRY(eddy_interval(LOOK_PERIOD, look_at_socket, upload));
  if (upload->size < LEAST_INTAKE)
    return 0;
  put_off_deadline(upload);
  return eddy_spawn(upload->scope, follow_intake, upload);
}

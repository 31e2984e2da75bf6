/* The state that the transports on a descriptor share: sockets, and pipes, terminals and files. */
#ifndef EDDY_IO_DESCRIPTOR_H
#define EDDY_IO_DESCRIPTOR_H

#include "stream.h"

#include <eddy/io.h>
#include <eddy/lowlevel/descriptor.h>

/* How a descriptor came to its stream, which says how freely the stream may use it. */
typedef enum {
  ORIGIN_SHARED,  /* others go on using it */
  ORIGIN_ADOPTED, /* others may have it too */
  ORIGIN_CONNECTED,
  ORIGIN_ACCEPTED,
} descriptor_origin;

typedef struct {
  eddy_stream *stream;
  int fd;
  descriptor_origin origin;
  sys_request in, out;
  eddy_link exposure; /* these two are share.c's */
  int64_t shared_as;
  bool exiting; /* the loop does not run, so each write is tried at once */

  /* Sockets. */
  bool bulk; /* input comes in large runs, so it is read on demand and not pushed */
  bool last_was_small;
  bool has_sent;
  bool lingering;
  eddy_time linger_start;
  int lost; /* a failure of the connection that a send took from the kernel */

  /* Pipes and terminals. */
  eddy_nowait device;
  struct termios *cooked_settings;

  /* Files. */
  bool standard;                /* it is where standard output or error goes */
  struct disk_request *writing; /* on the pool */
} descriptor;

/* descriptor.c */

/* Makes a stream that owns `fd` on success. */
int eddy__descriptor_open(int fd, descriptor_origin origin, const eddy_transport *transport,
                          const stream_driver *driver, eddy_stream **stream);

/* Returns the descriptor at the bottom of `stream`, or NULL. */
descriptor *eddy__descriptor_of(const eddy_stream *stream);

/* Has the stream woken when `io`'s direction is ready. Returns -EAGAIN, or a failure. */
int eddy__descriptor_wait(descriptor *self, sys_request *io);

/* A driver's stop, short of a reset, and a transport's close. */
int eddy__descriptor_stop(void *state, bool reset);
void eddy__descriptor_close(void *state);

/* socket.c, device.c and file.c. On success the stream owns `fd`. */

int eddy__socket_stream(int fd, descriptor_origin origin, eddy_stream **stream);
int eddy__device_stream(int fd, descriptor_origin origin, eddy_stream **stream);
int eddy__file_stream(int fd, descriptor_origin origin, bool standard, eddy_stream **stream);

/* Makes the last close of a TCP socket send a reset. */
void eddy__socket_arm_reset(int fd);

#endif

/* What the transports on a descriptor share: those for sockets, for pipes and terminals, and for
 * files. */
#ifndef EDDY_IO_DESCRIPTOR_H
#define EDDY_IO_DESCRIPTOR_H

#include "stream.h"

/* How a descriptor came to its stream, which says how freely the stream may use it. */
typedef enum {
  ORIGIN_SHARED,  /* others go on using it */
  ORIGIN_ADOPTED, /* others may have it too */
  ORIGIN_CONNECTED,
  ORIGIN_ACCEPTED,
} descriptor_origin;

typedef struct {
  eddy_stream *stream;
  sys_stream io;
  descriptor_origin origin;
  eddy_link exposed_link; /* these two are share.c's */
  int64_t shared_as;
  bool exiting; /* the loop does not run, so a write must not leave a request */

  /* Sockets. */
  bool bulk; /* input comes in large runs, so it is read on demand and not ahead */
  bool last_was_small;
  bool has_sent;
  bool lingering;
  eddy_time linger_start;
  int connection_error; /* one that a send has reported, and that reads must report too */

  /* Terminals. */
  sys_terminal_mode *mode_before_raw;

  /* Files. */
  bool standard_output;         /* standard output or error goes to the same file */
  struct disk_request *writing; /* on the pool */
} descriptor;

/* descriptor.c */

/* Makes a stream that owns `handle` on success. */
int eddy__descriptor_open(sys_handle handle, sys_handle_kind kind, descriptor_origin origin,
                          const eddy_transport *transport, const stream_driver *driver,
                          eddy_stream **stream);

/* Returns the descriptor at the bottom of `stream`, or NULL. */
descriptor *eddy__descriptor_of(const eddy_stream *stream);

/* Gives the handle of that descriptor. Fails as eddy_stream_descriptor() does. */
int eddy__stream_handle(const eddy_stream *stream, sys_handle *handle);

/* A transport's close. */
void eddy__descriptor_close(void *state);

/* requests.c, for sockets, pipes and terminals. */

/* A transport's read, on demand. `complete` must end in eddy__descriptor_read_done(). */
ssize_t eddy__descriptor_read(descriptor *self, void *buffer, size_t size,
                              sys_completion *complete);
void eddy__descriptor_read_done(sys_request *request, int64_t result, const void *bytes);

/* A transport's write, a driver's send, and its stop, short of a reset. */
ssize_t eddy__descriptor_write(void *state, const void *bytes, size_t size);
int64_t eddy__descriptor_send(void *state, const void *bytes, size_t size, bool batch);
int eddy__descriptor_stop(void *state, bool reset);

/* Every result of a send must pass through one of these. The first returns it. The second is the
 * completion of `write_request`. */
int64_t eddy__descriptor_note_write(descriptor *self, int64_t result);
void eddy__descriptor_send_done(sys_request *request, int64_t result, const void *bytes);

/* socket.c, device.c and file.c. On success the stream owns `handle`. */

int eddy__socket_stream(sys_handle handle, descriptor_origin origin, eddy_stream **stream);
int eddy__device_stream(sys_handle handle, descriptor_origin origin, eddy_stream **stream);
int eddy__file_stream(sys_handle handle, sys_handle_kind kind, descriptor_origin origin,
                      eddy_stream **stream);

#endif

/* A connection to an origin: what the pool sees of it, and what its two protocols share. */
#ifndef EDDY_FETCH_CONNECTION_H
#define EDDY_FETCH_CONNECTION_H

#include "transfer.h"

/* A protocol. None of these waits. */
typedef struct {
  size_t size; /* of the struct that begins with the connection */
  /* Sets up a struct that is zeroed but for the connection, and may correct its `capacity`. */
  int (*open)(connection *self);
  /* Begins to send a request. If it cannot, it ends the transfer. */
  void (*start)(connection *self, transfer *request);
  /* The request's body has more to give. */
  void (*send)(connection *self, transfer *request);
  /* The user has read `size` more bytes of what the transfer had received. */
  void (*resume)(connection *self, transfer *request, size_t size);
  /* Lets go of a transfer that has not ended, and does not call it again. */
  void (*abandon)(connection *self, transfer *request);
  /* Takes all of the stream's unread input. */
  void (*receive)(connection *self, eddy_bytes input);
  /* The stream's output has gone out. */
  void (*flushed)(connection *self);
  /* The connection is of no more use, because of a failure whose error is current, or because its
   * input has ended, for which `status` is 0. Ends every transfer, and closes it. */
  void (*lose)(connection *self, int status);
  /* Frees what `open` made, even if that failed. No other function here is running. */
  void (*free)(connection *self);
} connection_type;

extern const connection_type eddy__http1, eddy__http2;

struct connection {
  eddy_resource resource; /* so that the end of the loop closes it */
  const connection_type *type;
  eddy_stream *stream; /* NULL once it is closed */
  eddy_id reading, flushing;
  unsigned holds;    /* callbacks that are to come, or running */
  bool output_ended; /* the server takes no more, though its answer may still be there to read */
  bool paused;       /* by the protocol: it wants no input for now */
  bool stalled;      /* a transfer has timed out on it, so the path to the server may be dead */

  /* The protocol sets these two, and then calls eddy__pool_update(). */
  uint32_t load, capacity; /* transfers that it has, and may have at once */

  origin *origin;
  const fetch_url *forwarder; /* the proxy, if it reads our requests rather than tunnels them */
  eddy_link available_link;   /* in its origin's list, while it has room */
  eddy_link idle_link;        /* in the pool's list, while it has no load */
  eddy_runnable drain_timer;  /* open while it is draining */
  unsigned idle_since;        /* as a count of the pool's sweeps */
};

/* connection.c */

/* Makes a connection that waits for input. Takes over `stream`, even on failure. `capacity` is a
 * guess, which holds until the protocol knows better. */
int eddy__connection_new(const connection_type *type, eddy_stream *stream, uint32_t capacity,
                         connection **made);

/* Keep the connection's memory in place, even if it is closed meanwhile. */
static inline void eddy__connection_hold(connection *self) { self->holds++; }
void eddy__connection_release(connection *self);

/* Waits for input again, unless the connection is paused or closed. A failure loses it. */
void eddy__connection_listen(connection *self);

/* Copies bytes to the output. Once the server takes no more they are dropped, since the input will
 * tell why. The caller must lose the connection if this fails. */
int eddy__connection_write(connection *self, const void *bytes, size_t size);

/* Has `flushed` called once the output has gone out. Fails as above. */
int eddy__connection_flush(connection *self);

/* Returns 1 if more may be written now, 0 if not before `flushed`, or a failure as above. */
int eddy__connection_has_room(connection *self);

/* Says whether all of the output is for transfers that were abandoned. If so, the server has little
 * time to take it before the connection is reset, since it keeps the loop alive. */
void eddy__connection_set_draining(connection *self, bool draining);

/* Takes a connection with no transfers out of the pool, and returns its stream. */
eddy_stream *eddy__connection_take_stream(connection *self);

/* The same, but closes the stream, or else resets it. */
void eddy__connection_close(connection *self, bool reset);

/* pool.c */

/* Has a connection start the transfer, now or later. */
int eddy__pool_submit(transfer *request);

/* Takes back a transfer that has no connection yet. */
void eddy__pool_withdraw(transfer *request);

/* Hears that a connection's load or capacity has changed. It may close other, idle ones. */
void eddy__pool_update(connection *self);

/* Hears that a connection is closing. */
void eddy__pool_remove(connection *self);

#endif

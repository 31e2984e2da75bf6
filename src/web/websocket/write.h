/* Writing several frames as one. socket.h has the call for a single frame. */
#ifndef EDDY_WEB_WEBSOCKET_WRITE_H
#define EDDY_WEB_WEBSOCKET_WRITE_H

#include "socket.h"

/* Gathers small frames, so that a burst is one write, and masks a client's. Only its size needs
 * zeroing. */
typedef struct {
  size_t size;
  char bytes[2048];
} batch;

typedef struct {
  frame_opcode opcode;
  eddy_bytes payload;
  bool goes_on; /* more fragments of its message follow */
} outgoing_frame;

int eddy__websocket_add_frame(eddy_websocket *self, batch *out, outgoing_frame frame);

/* Writes the rest. A failure of that, or in `status`, loses the connection, and is returned. */
int eddy__websocket_end_batch(eddy_websocket *self, batch *out, int status);

#endif

/* Writing events in the format text/event-stream. */
#ifndef EDDY_WEB_PUSH_ENCODER_H
#define EDDY_WEB_PUSH_ENCODER_H

#include <eddy/events.h>

/* Gathers small pieces into one write. A large piece is written from where it lies, so a client
 * that stalls holds no copy of it. Any call may wait for the client, and a failure sticks. */
typedef struct {
  eddy_http_request *request;
  int status;
  bool wrote; /* some bytes have gone into the response */
  size_t size;
  char buffer[2048];
} event_encoder;

/* Leaves the buffer untouched, as an initialiser would not. */
static inline void encoder_init(event_encoder *self, eddy_http_request *request) {
  self->request = request;
  self->status = 0;
  self->wrote = false;
  self->size = 0;
}

/* Fails for an event that the format cannot hold. */
int eddy__check_event(const eddy_server_event *event);

/* These take an event that has been checked, and a message of a broadcast. */
void eddy__encode_event(event_encoder *self, const eddy_server_event *event);
void eddy__encode_message(event_encoder *self, eddy_message message);

/* Writes what has been gathered, and returns the status. */
int eddy__encoder_flush(event_encoder *self);

#endif

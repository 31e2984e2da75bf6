/* Copying a WebSocket's frames into its stream. Each goes in whole and without waiting, so frames
 * cannot get mixed up. send.c decides when. */
#include "write.h"

#include <openssl/rand.h>
#include <string.h>
#include <sys/param.h>

static int write_bytes(eddy_websocket *self, const void *bytes, size_t size) {
  self->written += size;
  return eddy_write_now(self->stream, bytes, size);
}

static int write_batch(eddy_websocket *self, batch *out) {
  size_t size = out->size;
  out->size = 0;
  return size ? write_bytes(self, out->bytes, size) : 0;
}

/* A page must not be able to foresee a mask, or it could choose the bytes that a proxy sees. */
static int draw_mask(eddy_websocket *self, uint8_t mask[MASK_SIZE]) {
  if (self->masks_left == 0) {
    if (RAND_bytes(self->masks, MASK_POOL_SIZE) != 1)
      return eddy_fail(-EIO, "there are no random bytes for a WebSocket's mask");
    self->masks_left = MASK_POOL_SIZE;
  }
  self->masks_left -= MASK_SIZE;
  memcpy(mask, self->masks + self->masks_left, MASK_SIZE);
  return 0;
}

static void add_header(batch *out, outgoing_frame frame, const uint8_t *mask) {
  out->size += eddy__frames_compose_header(out->bytes + out->size, frame.opcode, !frame.goes_on,
                                           frame.payload.size, mask);
}

static int add_masked_frame(eddy_websocket *self, batch *out, outgoing_frame frame) {
  eddy_bytes payload = frame.payload;
  uint8_t mask[MASK_SIZE];
  EDDY_TRY(draw_mask(self, mask));
  add_header(out, frame, mask);
  for (size_t done = 0, part; done < payload.size; done += part) {
    if (out->size == sizeof out->bytes)
      EDDY_TRY(write_batch(self, out));
    part = MIN(payload.size - done, sizeof out->bytes - out->size);
    eddy__frames_copy_masked(out->bytes + out->size, payload.data + done, part, mask);
    out->size += part;
  }
  return 0;
}

int eddy__websocket_add_frame(eddy_websocket *self, batch *out, outgoing_frame frame) {
  if (sizeof out->bytes - out->size < LARGEST_HEADER)
    EDDY_TRY(write_batch(self, out));
  if (self->is_client)
    return add_masked_frame(self, out, frame);
  add_header(out, frame, NULL);
  eddy_bytes payload = frame.payload;
  if (payload.size > sizeof out->bytes - out->size)
    return write_batch(self, out) ?: write_bytes(self, payload.data, payload.size);
  if (payload.size > 0)
    memcpy(out->bytes + out->size, payload.data, payload.size);
  out->size += payload.size;
  return 0;
}

int eddy__websocket_end_batch(eddy_websocket *self, batch *out, int status) {
  status = status ?: write_batch(self, out);
  if (status < 0)
    eddy__websocket_lose(self, status);
  eddy__websocket_flush_if_behind(self);
  return self->stage == SOCKET_CLOSED ? eddy_rethrow(eddy__websocket_refusal(self)) : 0;
}

int eddy__websocket_write(eddy_websocket *self, frame_opcode opcode, const void *bytes,
                          size_t size) {
  assert(self->stage < SOCKET_CLOSED && !self->sent_close);
  batch out;
  out.size = 0;
  outgoing_frame frame = {.opcode = opcode, .payload = {bytes, size}};
  return eddy__websocket_end_batch(self, &out, eddy__websocket_add_frame(self, &out, frame));
}

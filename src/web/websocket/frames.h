/* WebSocket's frames: reading them into messages, and composing their headers. No I/O is done here.
 */
#ifndef EDDY_WEB_WEBSOCKET_FRAMES_H
#define EDDY_WEB_WEBSOCKET_FRAMES_H

#include <eddy/list.h>
#include <eddy/websocket.h>

typedef enum {
  FRAME_CONTINUATION = 0,
  FRAME_TEXT = 1,
  FRAME_BINARY = 2,
  FRAME_CLOSE = 8,
  FRAME_PING = 9,
  FRAME_PONG = 10,
} frame_opcode;

enum { MASK_SIZE = 4, LARGEST_HEADER = 10 + MASK_SIZE, LARGEST_CONTROL = 125 };

/* A message, with room for a NUL after its `capacity`. */
typedef struct {
  eddy_link link;
  size_t size, capacity;
  bool binary;
  char data[];
} stored_message;

/* Starts out zeroed, but for the first two fields. */
typedef struct {
  size_t max_message_size;
  bool masked; /* as the frames of a client are */
  bool final;  /* the present frame is its message's last */
  uint8_t mask[MASK_SIZE];
  size_t remaining;        /* of the present frame's payload */
  stored_message *message; /* as far as it has come, or NULL between messages */
  size_t checked;          /* how much of that is known to be UTF-8 */
} frame_reader;

typedef enum { FOUND_NOTHING, FOUND_MESSAGE, FOUND_CONTROL } finding_kind;

typedef struct {
  finding_kind kind;
  stored_message *message; /* which the caller frees */
  frame_opcode opcode;     /* of a control frame */
  size_t size;
  char payload[LARGEST_CONTROL + 1]; /* with a NUL */
} finding;

/* Reads at most one frame, and returns how many bytes that used. 0 means that more are needed,
 * after those given. Fails with -EPROTO, -EILSEQ, -EMSGSIZE or -ENOMEM, and must not go on then. */
ssize_t eddy__frames_read(frame_reader *reader, eddy_bytes bytes, finding *found);

/* NULL is allowed. */
void eddy__frames_free_message(stored_message *message);

/* Writes the header of a frame, and returns its size. `mask` may be NULL. */
size_t eddy__frames_compose_header(char *header, frame_opcode opcode, bool final, size_t size,
                                   const uint8_t *mask);

/* Copies and masks, or unmasks. It leaves `mask` turned, for the bytes that follow. */
void eddy__frames_copy_masked(char *to, const char *from, size_t size, uint8_t mask[MASK_SIZE]);

/* Whether a close frame may hold `code`. 1012 to 1014 were registered after RFC 6455. */
static inline bool is_sendable_code(int code) {
  return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
         (code >= 3000 && code <= 4999);
}

static inline int close_code_of(const finding *close) {
  const uint8_t *bytes = (const uint8_t *)close->payload;
  return close->size >= 2 ? bytes[0] << 8 | bytes[1] : EDDY_WEBSOCKET_NO_CODE;
}

#endif

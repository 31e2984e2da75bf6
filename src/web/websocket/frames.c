/* The frames of RFC 6455, section 5.
 *
 * A reader is between frames, or else has `remaining` bytes of a data frame to go. Apart from that
 * it is between messages, or inside the `message` that such frames add to. A header is taken only
 * once it is whole, and a control frame only with its payload, so neither needs any state, and a
 * control frame can come between two fragments.
 *
 * A length is checked against the limit as soon as its header is there. Memory follows the bytes
 * that have really come, so a header alone reserves next to nothing. */
#include "frames.h"
#include "../push/utf8.h"

#include <assert.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/scope.h>
#include <string.h>
#include <sys/param.h>

enum { FINAL_BIT = 0x80, RESERVED_BITS = 0x70, OPCODE_BITS = 0x0F, MASK_BIT = 0x80 };
enum { LENGTH_IN_2_BYTES = 126, LENGTH_IN_8_BYTES = 127 };

typedef struct {
  frame_opcode opcode;
  bool final;
  uint64_t length;
} frame_header;

static int bad_frame(const char *fault) {
  return eddy_fail(-EPROTO, "a WebSocket frame %s", fault);
}

void eddy__frames_copy_masked(char *to, const char *from, size_t size, uint8_t mask[MASK_SIZE]) {
  uint8_t pattern __attribute__((vector_size(16))), block __attribute__((vector_size(16)));
  for (size_t i = 0; i < sizeof pattern; i += MASK_SIZE)
    memcpy((char *)&pattern + i, mask, MASK_SIZE);
  size_t done = 0;
  for (; size - done >= sizeof block; done += sizeof block) {
    memcpy(&block, from + done, sizeof block);
    block ^= pattern;
    memcpy(to + done, &block, sizeof block);
  }
  for (; done < size; done++)
    to[done] = (char)(from[done] ^ mask[done % MASK_SIZE]);
  memcpy(mask, (char *)&pattern + size % MASK_SIZE, MASK_SIZE);
}

size_t eddy__frames_compose_header(char *header, frame_opcode opcode, bool final, size_t size,
                                   const uint8_t *mask) {
  size_t extra = size < LENGTH_IN_2_BYTES ? 0 : size <= UINT16_MAX ? 2 : 8;
  size_t length = extra == 0 ? size : extra == 2 ? LENGTH_IN_2_BYTES : LENGTH_IN_8_BYTES;
  header[0] = (char)((final ? FINAL_BIT : 0) | opcode);
  header[1] = (char)(length | (mask ? MASK_BIT : 0));
  for (size_t i = 0; i < extra; i++)
    header[2 + i] = (char)((uint64_t)size >> 8 * (extra - 1 - i));
  if (mask)
    memcpy(header + 2 + extra, mask, MASK_SIZE);
  return 2 + extra + (mask ? MASK_SIZE : 0);
}

static int check_opcode(const frame_reader *reader, const frame_header *header) {
  switch (header->opcode) {
  case FRAME_CONTINUATION:
    return reader->message ? 0 : bad_frame("continues no message");
  case FRAME_TEXT:
  case FRAME_BINARY:
    return reader->message ? bad_frame("begins a message inside another") : 0;
  case FRAME_CLOSE:
  case FRAME_PING:
  case FRAME_PONG:
    if (!header->final || header->length > LARGEST_CONTROL)
      return bad_frame("for control is fragmented or too long");
    return 0;
  default:
    return bad_frame("has an unknown opcode");
  }
}

/* Returns the header's size, or 0 if it is not whole. */
static int read_header(frame_reader *reader, eddy_bytes input, frame_header *header) {
  const uint8_t *bytes = (const uint8_t *)input.data;
  if (input.size < 2)
    return 0;
  *header = (frame_header){bytes[0] & OPCODE_BITS, bytes[0] & FINAL_BIT, bytes[1] & ~MASK_BIT};
  if (bytes[0] & RESERVED_BITS)
    return bad_frame("has a reserved bit set");
  if ((bool)(bytes[1] & MASK_BIT) != reader->masked)
    return bad_frame(reader->masked ? "from the client has no mask" : "from the server is masked");
  EDDY_TRY(check_opcode(reader, header));

  size_t extra = header->length == LENGTH_IN_8_BYTES   ? 8
                 : header->length == LENGTH_IN_2_BYTES ? 2
                                                       : 0;
  size_t size = 2 + extra + (reader->masked ? MASK_SIZE : 0);
  if (input.size < size)
    return 0;
  if (extra) {
    header->length = 0;
    for (size_t i = 0; i < extra; i++)
      header->length = header->length << 8 | bytes[2 + i];
    if (header->length > INT64_MAX || header->length <= (extra == 2 ? 125 : UINT16_MAX))
      return bad_frame("has a malformed length");
  }
  if (reader->masked)
    memcpy(reader->mask, bytes + 2 + extra, MASK_SIZE);
  return (int)size;
}

static int read_control(frame_reader *reader, const frame_header *header, const char *payload,
                        finding *found) {
  found->opcode = header->opcode;
  found->size = header->length;
  eddy__frames_copy_masked(found->payload, payload, found->size, reader->mask);
  found->payload[found->size] = '\0';
  if (found->opcode == FRAME_CLOSE && found->size > 0) {
    if (!is_sendable_code(close_code_of(found)))
      return bad_frame("has an invalid close code");
    if (!eddy__is_utf8(found->payload + 2, found->size - 2))
      return eddy_fail(-EILSEQ, "the reason for closing a WebSocket is not UTF-8");
  }
  found->kind = FOUND_CONTROL;
  return 0;
}

static size_t memory_for(size_t capacity) { return sizeof(stored_message) + capacity + 1; }

void eddy__frames_free_message(stored_message *message) {
  if (message)
    eddy_dealloc(message, memory_for(message->capacity));
}

static int begin_frame(frame_reader *reader, const frame_header *header, size_t available) {
  if (header->length > reader->max_message_size - (reader->message ? reader->message->size : 0))
    return eddy_fail(-EMSGSIZE, "a WebSocket message is longer than %zu bytes",
                     reader->max_message_size);
  reader->remaining = header->length;
  reader->final = header->final;
  if (reader->message)
    return 0;
  size_t capacity = MIN(reader->remaining, available);
  reader->message = eddy_alloc(memory_for(capacity));
  if (!reader->message)
    return -ENOMEM;
  *reader->message =
      (stored_message){.capacity = capacity, .binary = header->opcode == FRAME_BINARY};
  reader->checked = 0;
  return 0;
}

static int make_room(frame_reader *reader, size_t more) {
  stored_message *message = reader->message;
  if (more <= message->capacity - message->size)
    return 0;
  size_t most = reader->final ? message->size + reader->remaining : reader->max_message_size;
  size_t capacity = MIN(most, 2 * (message->size + more));
  message = eddy_realloc(message, memory_for(message->capacity), memory_for(capacity));
  if (!message)
    return -ENOMEM;
  message->capacity = capacity;
  reader->message = message;
  return 0;
}

/* How many bytes at the end are the start of a character whose rest may still come. */
static size_t unfinished_character(const char *text, size_t size) {
  for (size_t back = 1; back <= MIN(size, 3); back++) {
    uint8_t byte = (uint8_t)text[size - back];
    if (byte >= 0xC2 && byte <= 0xF4)
      return back < (byte >= 0xF0 ? 4U : byte >= 0xE0 ? 3U : 2U) ? back : 0;
    if ((byte & 0xC0) != 0x80)
      break;
  }
  return 0;
}

static int check_text(frame_reader *reader, bool whole) {
  const char *text = reader->message->data + reader->checked;
  size_t size = reader->message->size - reader->checked;
  if (!whole)
    size -= unfinished_character(text, size);
  reader->checked += size;
  return eddy__is_utf8(text, size) ? 0 : eddy_fail(-EILSEQ, "a WebSocket message is not UTF-8");
}

static ssize_t read_payload(frame_reader *reader, eddy_bytes bytes, finding *found) {
  size_t size = MIN(bytes.size, reader->remaining);
  EDDY_TRY(make_room(reader, size));
  stored_message *message = reader->message;
  eddy__frames_copy_masked(message->data + message->size, bytes.data, size, reader->mask);
  message->size += size;
  reader->remaining -= size;
  assert(message->size <= message->capacity && message->capacity <= reader->max_message_size);
  bool whole = reader->final && reader->remaining == 0;
  if (!message->binary)
    EDDY_TRY(check_text(reader, whole));
  if (whole) {
    message->data[message->size] = '\0';
    found->kind = FOUND_MESSAGE;
    found->message = message;
    reader->message = NULL;
  }
  return (ssize_t)size;
}

ssize_t eddy__frames_read(frame_reader *reader, eddy_bytes bytes, finding *found) {
  found->kind = FOUND_NOTHING;
  if (reader->remaining > 0)
    return read_payload(reader, bytes, found);
  frame_header header = {0};
  int used = read_header(reader, bytes, &header);
  if (used <= 0)
    return used;
  eddy_bytes rest = {bytes.data + used, bytes.size - used};
  if (header.opcode >= FRAME_CLOSE) {
    if (rest.size < header.length)
      return 0;
    return read_control(reader, &header, rest.data, found) ?: used + (int)header.length;
  }
  EDDY_TRY(begin_frame(reader, &header, rest.size));
  ssize_t size = read_payload(reader, rest, found);
  return size < 0 ? size : used + size;
}

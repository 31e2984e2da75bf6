/* The operations that wait in a stream's `writers`, for write.c and send_file.c. */
#ifndef EDDY_IO_STREAM_WRITE_H
#define EDDY_IO_STREAM_WRITE_H

#include "stream.h"

typedef enum { WRITE_BYTES, WRITE_FILE, WRITE_FLUSH, WRITE_SHUTDOWN } write_kind;

typedef struct {
  eddy_op op;
  eddy_stream *stream;
  eddy_bytes piece;               /* what is left of the present piece */
  const eddy_bytes *later_pieces; /* the pieces after it */
  size_t later_count;
  size_t size; /* what is left of them all */
  eddy_bytes *copied_pieces;
  /* A flush is done once `level`, and then each stream below it, has drained up to a mark. */
  eddy_stream *level;
  uint64_t mark;
  write_kind kind;
  bool borrows_pieces; /* the array is gone once the start returns */
  bool begun;
  bool cancelled; /* while it was being sent directly */
} write_op;

/* write.c: the start and the cancellation of a write_op. */
int64_t eddy__stream_start_write(eddy_op *op);
void eddy__stream_cancel_write(eddy_op *op);

/* write.c: notes that `count` more bytes of the present piece have been taken. */
void eddy__stream_consume_written(write_op *write, size_t count);

/* send_file.c: takes a WRITE_FILE a step on, once nothing is buffered or being sent. Returns 0 if
 * it has ended, -EAGAIN, or a failure of the stream. */
int eddy__stream_advance_file(write_op *write);

#endif

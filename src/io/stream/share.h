/* For starting a child with a descriptor that one of our streams is using. */
#ifndef EDDY_IO_STREAM_SHARE_H
#define EDDY_IO_STREAM_SHARE_H

#include <eddy/stream.h>

/* Returns the open stream on this thread's loop for which eddy_stream_descriptor() gave `fd`, or
 * NULL. */
eddy_stream *eddy__stream_at(int fd);

/* Sends what the kernel will take at once, and stops receiving ahead. From then on, closing the
 * stream leaves the connection alone. Returns a number that names the stream and is never reused,
 * or fails with -EBUSY while a read of a file is under way. */
int64_t eddy__stream_share(eddy_stream *stream);

/* Returns the stream that got that number, if it is still open. */
eddy_stream *eddy__stream_shared_as(int64_t number);

/* True if nothing can be written to the stream's descriptor. */
bool eddy__stream_is_input_only(const eddy_stream *stream);

/* Fails the input, since what follows a gap must not be read. */
void eddy__stream_lose_input(eddy_stream *stream, int code);

#endif

/* Transports: making a new kind of stream, such as TLS. The stream does all buffering, waiting and
 * cancelling; a transport only moves bytes, and never waits.
 *
 * A function that cannot go on returns -EAGAIN, and is called again after eddy_stream_wake(). A
 * transport on top of another stream need not call that: it reads the lower stream with
 * eddy_try_read(), writes it with eddy_write_now(), and is woken when the lower stream has input.
 * A handshake can use the lower stream's ordinary calls before the new stream is made.
 *
 * The functions may run outside any runnable, and must call no user code. They fail through
 * eddy_fail() or with a bare code, and a failure sticks to that direction of the stream. */
#ifndef EDDY_LOWLEVEL_TRANSPORT_H
#define EDDY_LOWLEVEL_TRANSPORT_H

#include <eddy/lowlevel/runnable.h>
#include <eddy/stream.h>

EDDY_BEGIN_DECLS

enum { EDDY_TRANSPORT_BATCH = 4 * EDDY_STREAM_BUFFER };

typedef struct eddy_transport {
  const char *name;
  /* Returns a count, or 0 at the end of input. */
  ssize_t (*read)(void *state, void *buffer, size_t size);
  /* Returns how many of the bytes it took, at least 1, and keeps no pointer to them. Over a lower
   * stream it is called only while that has room, and with at most EDDY_TRANSPORT_BATCH bytes. */
  ssize_t (*write)(void *state, const void *bytes, size_t size);
  /* Returns 0 once all that `write` took has gone out. May be NULL. A lower stream is flushed
   * anyway. */
  int (*flush)(void *state);
  /* Marks the end of output, after the last write, on a shutdown or a close that is not a reset.
   * May be NULL. A lower stream is then shut down or closed too. */
  int (*shutdown)(void *state);
  /* Frees `state`. A lower stream is still valid, but must not be used. */
  void (*close)(void *state);
} eddy_transport;

/* Makes a stream on `transport`, which must outlive it. On success it owns `state`, and `lower` if
 * that is not NULL, on which nothing may be waiting. Addresses and socket options are those of
 * `lower`. Fails with -ENOMEM, -EBUSY, or -EBADF if `lower` is closed or lent, and then takes
 * nothing. */
int eddy_stream_new(const eddy_transport *transport, void *state, eddy_stream *lower,
                    eddy_stream **stream);
#define eddy_stream_new(...) EDDY_SITED(eddy_stream_new, __VA_ARGS__)

/* Returns the stream's state if it is on `transport`, or else NULL. */
void *eddy_stream_state(const eddy_stream *stream, const eddy_transport *transport);

/* Says that the stream's user only borrows it, so that closing it is refused as a mistake. The
 * message names `lender`, which must outlive the loan. NULL ends the loan. */
void eddy_stream_lend(eddy_stream *stream, const char *lender);

/* Has the stream call its transport again, before this returns. Not from inside those calls. */
void eddy_stream_wake(eddy_stream *stream);

/* Like eddy_read(), from a task or not, but fails with -EAGAIN instead of waiting. */
ssize_t eddy_try_read(eddy_stream *stream, void *buffer, size_t size);

/* Like eddy_peek(), from a task or not, but fails with -EAGAIN instead of waiting. It then
 * schedules `waker`, once, when the peek would end or the stream is closed. That wait takes no
 * memory, so it suits many idle connections. It counts as the stream's one read, until this is
 * called again. `waker` may be NULL, and otherwise stays open for as long as it waits. */
ssize_t eddy_try_peek(eddy_stream *stream, size_t wanted, eddy_runnable *waker);

EDDY_END_DECLS

#endif

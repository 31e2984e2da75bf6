/* Streams that are terminals. The setting and the size fail with -ENOTTY for any other stream. */
#ifndef EDDY_TERMINAL_H
#define EDDY_TERMINAL_H

#include <eddy/stream.h>

EDDY_BEGIN_DECLS

bool eddy_stream_is_terminal(const eddy_stream *stream);

/* Raw mode gives each key at once, without echo or signals. Turning it off, or closing the stream,
 * restores the earlier settings. */
int eddy_terminal_set_raw(eddy_stream *stream, bool raw);

/* Gives the size in characters. SIGWINCH tells when it changes. */
int eddy_terminal_size(const eddy_stream *stream, unsigned *columns, unsigned *rows);

EDDY_END_DECLS

#endif

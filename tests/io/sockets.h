/* What the tests of streams and sockets share. Everything here is for use in a task. */
#ifndef EDDY_TESTS_SOCKETS_H
#define EDDY_TESTS_SOCKETS_H

#include "support.h"

typedef struct {
  eddy_stream *client, *server;
} stream_pair;

/* True if the loopback interface has an IPv6 address. This one needs no task. */
bool has_ipv6(void);

/* Listens on 127.0.0.1, on a port of the kernel's choice. */
eddy_listener *listen_locally(void);
eddy_stream *connect_to_listener(const eddy_listener *listener);

/* Connections with small kernel buffers, which a write of STALLING_SIZE bytes overfills. */
stream_pair tcp_pair(void);
stream_pair unix_pair(void);
stream_pair pipe_pair(void); /* the client writes */
enum { STALLING_SIZE = 4 << 20 };

/* Returns STALLING_SIZE bytes that do not repeat soon. */
const char *pattern(void);

void write_text(eddy_stream *stream, const char *text);
void assert_reads(eddy_stream *stream, const char *text);

/* Reads the pattern until the input ends or fails, and returns 0 or that failure. */
int read_pattern(eddy_stream *stream, size_t *count);

/* Where record() stores a callback's outcome. */
typedef struct {
  bool done;
  int error;
  eddy_value value;
} outcome;

int record(int error, eddy_value value, void *result);

/* Waits for the callback, and returns its failure or else its number. */
int64_t await_outcome(const outcome *result);

/* Waits until the process has `count` descriptors, and fails the test after a long while. */
void await_descriptors(int count);

#endif

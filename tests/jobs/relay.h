/* A TCP relay on loopback, which stands for all that may lie between a client and Redis: a slow
 * link, a proxy, or an address that moves to another server. */
#ifndef EDDY_TESTS_JOBS_RELAY_H
#define EDDY_TESTS_JOBS_RELAY_H

#include "servers.h"

/* A test may change these at any time. */
typedef struct {
  int target;           /* the port to which new connections lead, or 0 to refuse them */
  bool silent;          /* holds everything back */
  bool swallow_answer;  /* cuts the connection at the answer to the next script */
  size_t swallow_after; /* the next connection to send this much loses the rest, and stays open */
  const char *hidden;   /* a word that is blanked out of answers */
  int receive_buffer;   /* of new connections; default: the kernel's */
  size_t upload_rate, download_rate; /* bytes a second on each connection; default: no limit */
  size_t uploaded;                   /* bytes that were passed on to servers */
  int port;
  char url[64];
} tcp_relay;

/* Sets the relay's `port` and `url`, and runs it in `scope`. */
void relay_start(tcp_relay *relay, eddy_scope *scope);

#endif

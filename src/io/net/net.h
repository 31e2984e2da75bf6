/* What the socket code shares. */
#ifndef EDDY_IO_NET_H
#define EDDY_IO_NET_H

#include "sys/sockets.h"

#include <eddy/dns.h>
#include <eddy/net.h>

/* address.c */

typedef struct {
  char host[256];
  uint16_t port;
} endpoint;

/* Splits "host:port" or "[host]:port". Fails with -EINVAL or -ENAMETOOLONG. */
int eddy__split_endpoint(const char *text, endpoint *parts);

/* True if `text` is no more than a name and a port, so that the name needs looking up. */
bool eddy__names_host(const char *text, endpoint *parts);

/* Like eddy_address_parse(), with "localhost" allowed. */
int eddy__parse_local_address(const char *text, eddy_address *address);

/* Fails with `code` and a message such as "cannot connect to 127.0.0.1:80: Connection refused". */
int eddy__fail_at(int code, const char *action, const eddy_address *address);

/* listener.c */

/* Keeps a listener's memory through its close. Fails with -EBADF if it is closed already. */
int eddy__listener_hold(eddy_listener *listener);
void eddy__listener_release(eddy_listener *listener);

/* Like eddy_accept(), but it is no mistake if the listener has been closed: -ECANCELED. */
int eddy__accept_held(eddy_listener *listener, eddy_stream **peer);

/* The same, for a client's bare socket, which the caller then owns. */
int eddy__accept_handle(eddy_listener *listener, sys_handle *client);

/* True once a listener that is held has been drained or closed. */
bool eddy__listener_is_ending(const eddy_listener *listener);

/* Closes a client's socket with a reset. Any thread. */
void eddy__reject_client(sys_handle client);

/* Where a listener that has no socket of its own gets its clients. */
typedef struct client_source {
  bool (*take)(struct client_source *source, sys_handle *client); /* false if there is none now */
  void (*leave)(struct client_source *source);                    /* the last call */
} client_source;

/* Makes such a listener. Fails with -ENOMEM. */
int eddy__listener_of_source(client_source *source, const eddy_address *address,
                             eddy_listener **listener);

/* Tells it that its source may have clients now. */
void eddy__listener_wake(eddy_listener *listener);

#endif

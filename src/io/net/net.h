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

#endif

/* What the socket code shares. */
#ifndef EDDY_IO_NET_H
#define EDDY_IO_NET_H

#include <eddy/dns.h>
#include <eddy/net.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

/* An address as the kernel takes and gives it. */
typedef struct {
  union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_un local;
    struct sockaddr_storage storage;
  };
  socklen_t size;
} system_address;

/* address.c */

system_address eddy__address_to_system(const eddy_address *address);
eddy_address eddy__address_from_system(const struct sockaddr *address, socklen_t size);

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

/* socket.c */

/* Returns a new socket, non-blocking and closed on exec, or a failure. */
int eddy__socket(eddy_family family, int type);

/* Gives a socket's own address, or its peer's. `fd` may be a failure, which is passed on. */
int eddy__socket_address(int fd, bool peer, eddy_address *address);

/* Sets an option that is an int. `fd` may be a failure, which is passed on. */
int eddy__set_option(int fd, int level, int name, int value);

/* Returns an option at the socket level that is a non-negative int, or a failure. */
int eddy__get_option(int fd, int name);

typedef struct {
  bool reuse_address, reuse_port, ipv6_only;
} bind_options;

int eddy__bind(int fd, const eddy_address *address, bind_options options);

/* Fails with `code` and a message such as "cannot connect to 127.0.0.1:80: Connection refused". */
int eddy__fail_at(int code, const char *action, const eddy_address *address);

/* listener.c */

/* Keeps a listener's memory through its close. Fails with -EBADF if it is closed already. */
int eddy__listener_hold(eddy_listener *listener);
void eddy__listener_release(eddy_listener *listener);

/* Like eddy_accept(), but it is no mistake if the listener has been closed: -ECANCELED. */
int eddy__accept_held(eddy_listener *listener, eddy_stream **peer);

#endif

/* Making, connecting and configuring sockets. streams.h and datagrams.h move their data, and
 * completions.h has the rules for the requests. No child inherits a socket that is made here. */
#ifndef EDDY_SYS_SOCKETS_H
#define EDDY_SYS_SOCKETS_H

#include "completions.h"

#include <eddy/address.h>

typedef enum sys_socket_type {
  SYS_SOCKET_STREAM,
  SYS_SOCKET_DATAGRAM,
  SYS_SOCKET_OTHER,
} sys_socket_type;

/* Makes a stream or datagram socket. TCP starts with Nagle's algorithm off, as do the clients that
 * it accepts. */
int eddy__sys_socket_open(eddy_family family, sys_socket_type type, sys_handle *opened);

/* Makes two local stream sockets that are connected to each other. */
int eddy__sys_socket_pair(sys_handle *first, sys_handle *second);

/* Returns a sys_socket_type, or a failure such as -ENOTSOCK. */
int eddy__sys_socket_type(sys_handle handle);

typedef struct sys_bind_options {
  bool reuse_address, reuse_port, ipv6_only;
} sys_bind_options;

int eddy__sys_bind(sys_handle handle, const eddy_address *address, sys_bind_options options);

/* Gives a socket's own address, or its peer's. */
int eddy__sys_socket_address(sys_handle handle, bool peer, eddy_address *address);

/* --- Connections --- */

/* Starts a request that connects a stream socket, and gives 0. `address` is not kept. It fails at
 * once with -EAGAIN if a local listener's backlog is full and the OS cannot wait for that. The
 * caller may then start it again later. */
int64_t eddy__sys_connect(sys_backend *backend, sys_request *request, sys_handle handle,
                          const eddy_address *address);

/* Ends the output, so that the peer reads the end. Fails with -ENOTCONN if the peer has gone. */
int eddy__sys_shutdown(sys_handle handle);

/* False while output is on its way that a reset could still destroy. */
bool eddy__sys_output_is_delivered(sys_handle handle);

/* Makes the last close of a TCP socket send a reset. Does nothing to another kind of handle. */
void eddy__sys_reset_on_close(sys_handle handle);

/* --- Listening --- */

/* A `backlog` of 0 is the most that the OS allows. */
int eddy__sys_listen(sys_handle handle, int backlog);

/* Prepares a socket that was made elsewhere for eddy__sys_accept(), and turns Nagle's algorithm off
 * for its later clients. Fails with -EINVAL if it is not listening. */
int eddy__sys_listener_adopt(sys_handle handle);

/* Starts a request that repeats, and completes for each client. Only a failure can come at once.
 * eddy__sys_accepted() turns a result into the client's socket, which the caller then owns. */
int64_t eddy__sys_accept(sys_backend *backend, sys_request *request, sys_handle handle);
sys_handle eddy__sys_accepted(int64_t result);

/* Takes a client from the backlog without waiting. Fails with -EAGAIN if there is none. */
int eddy__sys_accept_now(sys_handle handle, sys_handle *client);

/* Binding to a path makes a file. Returns a number that identifies the socket's file that is now at
 * `address`, or 0 if there is none. */
uint64_t eddy__sys_socket_file(const eddy_address *address);
void eddy__sys_socket_file_remove(const eddy_address *address);

/* --- Options --- */

typedef enum sys_socket_option {
  SYS_OPTION_NO_DELAY,
  SYS_OPTION_KEEP_ALIVE,      /* on or off */
  SYS_OPTION_KEEP_ALIVE_IDLE, /* the seconds before the first probe */
  SYS_OPTION_RECEIVE_BUFFER,
  SYS_OPTION_SEND_BUFFER,
  SYS_OPTION_BROADCAST,
  /* An IPv6 socket may carry IPv4 too, and gets these for both. */
  SYS_OPTION_HOPS,
  SYS_OPTION_MULTICAST_HOPS,
  SYS_OPTION_MULTICAST_LOOP,
  SYS_OPTION_MULTICAST_INTERFACE, /* an index, or 0 for the OS's choice */
} sys_socket_option;

int eddy__sys_socket_set(sys_handle handle, sys_socket_option option, int value);

#endif

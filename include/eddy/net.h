/* TCP and unix sockets. address.h gives the forms of an address, and stream.h what to do with a
 * connection. TCP connections start with Nagle's algorithm off, since streams gather writes. */
#ifndef EDDY_NET_H
#define EDDY_NET_H

#include <eddy/address.h>
#include <eddy/loop.h>
#include <eddy/stream.h>

EDDY_BEGIN_DECLS

typedef struct eddy_connect_options {
  eddy_family family;        /* uses only a name's addresses of this family */
  const eddy_address *local; /* connects from here */
  eddy_time attempt_delay;   /* an attempt's head start over the next; default: 250 ms */
} eddy_connect_options;

/* Connects to an address, or to "name:port". A name's addresses are raced, IPv6 and IPv4 by turns,
 * and the first to answer wins. The caller closes the stream; a callback gets it as its result.
 * Fails as eddy_lookup() does, or with the first attempt's failure, such as -ECONNREFUSED, and the
 * others beside it. For a time limit, use a scope. */
int eddy_connect(const char *address, const eddy_connect_options *options, eddy_stream **stream);
#define eddy_connect(...) EDDY_SITED(eddy_connect, __VA_ARGS__)
eddy_id eddy_connect_cb(const char *address, const eddy_connect_options *options,
                        eddy_callback *callback, void *data);
#define eddy_connect_cb(...) EDDY_SITED(eddy_connect_cb, __VA_ARGS__)

/* The same for `count` addresses that are already known, which the callback form copies. */
int eddy_connect_to(const eddy_address *addresses, size_t count,
                    const eddy_connect_options *options, eddy_stream **stream);
#define eddy_connect_to(...) EDDY_SITED(eddy_connect_to, __VA_ARGS__)
eddy_id eddy_connect_to_cb(const eddy_address *addresses, size_t count,
                           const eddy_connect_options *options, eddy_callback *callback,
                           void *data);
#define eddy_connect_to_cb(...) EDDY_SITED(eddy_connect_to_cb, __VA_ARGS__)

typedef struct eddy_listener eddy_listener;

typedef struct eddy_listen_options {
  int backlog;     /* default: the most that the system allows */
  bool reuse_port; /* several listeners, such as one a loop, share the port and its clients */
  bool ipv6_only;  /* "[::]" does not take IPv4 clients too */
} eddy_listen_options;

/* Listens on an address, or on "localhost:port", which means 127.0.0.1. With port 0 the kernel
 * chooses. The caller closes the listener. Fails with -EINVAL, or the kernel's error, such as
 * -EADDRINUSE, which is also what a leftover file at a unix socket's path gives. */
int eddy_listen(const char *address, const eddy_listen_options *options, eddy_listener **listener);
#define eddy_listen(...) EDDY_SITED(eddy_listen, __VA_ARGS__)
int eddy_listen_on(const eddy_address *address, const eddy_listen_options *options,
                   eddy_listener **listener);
#define eddy_listen_on(...) EDDY_SITED(eddy_listen_on, __VA_ARGS__)

/* Makes a listener of a listening socket, which it makes non-blocking. On success it owns `fd`.
 * Fails with -ENOTSOCK, -ENOMEM, or -EINVAL if the socket is not listening. */
int eddy_listener_adopt(int fd, eddy_listener **listener);
#define eddy_listener_adopt(...) EDDY_SITED(eddy_listener_adopt, __VA_ARGS__)

/* Returns the address listened on, borrowed from the listener. */
const eddy_address *eddy_listener_address(const eddy_listener *listener);

/* Waits for a client. The caller closes the stream; a callback gets it as its result. Any number
 * may wait. While the process is out of descriptors, clients wait in the backlog and this goes on
 * waiting too. A cancelled accept loses no client. */
int eddy_accept(eddy_listener *listener, eddy_stream **peer);
#define eddy_accept(...) EDDY_SITED(eddy_accept, __VA_ARGS__)
eddy_id eddy_accept_cb(eddy_listener *listener, eddy_callback *callback, void *data);
#define eddy_accept_cb(...) EDDY_SITED(eddy_accept_cb, __VA_ARGS__)

/* Stops listening and frees the address at once, but keeps the clients that have connected already.
 * Accepts give those, and then fail with -ECANCELED. The caller still closes the listener. NULL is
 * allowed. */
void eddy_listener_drain(eddy_listener *listener);

/* Stops listening, frees the address at once, and frees the listener. Waiting accepts fail with
 * -ECANCELED, and clients that wait to be accepted are reset. Removes the file of a unix socket
 * that eddy made. Another process that has the same socket can go on accepting. NULL is allowed. */
void eddy_listener_close(eddy_listener *listener);

/* Serves one client, as a task, and borrows `peer`. Afterwards the stream is closed, or reset if
 * the handler failed. */
typedef int eddy_serve_handler(eddy_stream *peer, void *data);

typedef struct eddy_serve_options {
  size_t max_connections; /* further clients wait; default: no limit */
  size_t stack_size;      /* of each handler's task */
  /* Gets each handler's failure, with the handlers' `data`. What it passes on is printed. Without
   * it, failures are printed, except those that only say that the client went away. */
  eddy_error_handler *on_error;
} eddy_serve_options;

/* Listens on `address` and runs `handler` for each client, until it is cancelled, which cancels the
 * handlers. A handler's failure closes only its own connection. Fails as eddy_listen() does. */
int eddy_serve(const char *address, eddy_serve_handler *handler, void *data);
#define eddy_serve(...) EDDY_SITED(eddy_serve, __VA_ARGS__)

/* The same on a listener, which it borrows. Draining or closing the listener ends it gently: it
 * returns 0 once the running handlers have ended. */
int eddy_serve_on(eddy_listener *listener, eddy_serve_handler *handler, void *data,
                  const eddy_serve_options *options);
#define eddy_serve_on(...) EDDY_SITED(eddy_serve_on, __VA_ARGS__)
eddy_id eddy_serve_on_cb(eddy_listener *listener, eddy_serve_handler *handler, void *handler_data,
                         const eddy_serve_options *options, eddy_callback *callback, void *data);
#define eddy_serve_on_cb(...) EDDY_SITED(eddy_serve_on_cb, __VA_ARGS__)

/* The calls below fail with the kernel's error, such as -ENOTSOCK. */

/* Give the two ends of a connection. */
int eddy_stream_local_address(const eddy_stream *stream, eddy_address *address);
int eddy_stream_peer_address(const eddy_stream *stream, eddy_address *address);

/* Turns Nagle's algorithm off or on. */
int eddy_stream_set_no_delay(eddy_stream *stream, bool no_delay);

/* Probes a connection that has been idle for `idle`, rounded up to seconds. 0 turns that off. */
int eddy_stream_set_keep_alive(eddy_stream *stream, eddy_time idle);

/* Sets the sizes of the kernel's buffers. 0 leaves one as it is. */
int eddy_stream_set_buffer_sizes(eddy_stream *stream, int receive, int send);

EDDY_END_DECLS

#endif

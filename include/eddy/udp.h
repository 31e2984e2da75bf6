/* UDP sockets. Any number of sends and receives may wait, and each kind is served in order. One
 * that is cancelled has done nothing. A callback form borrows its datagrams until it calls back,
 * and gives its count as a number. Failures are the kernel's, such as -EMSGSIZE. */
#ifndef EDDY_UDP_H
#define EDDY_UDP_H

#include <eddy/address.h>

EDDY_BEGIN_DECLS

typedef struct eddy_udp eddy_udp;

typedef struct eddy_udp_options {
  bool reuse_address; /* several sockets may have the address, as multicast receivers need */
  bool reuse_port;    /* several sockets share the port, and its datagrams between them */
  bool ipv6_only;
} eddy_udp_options;

/* Makes a socket bound to an IP address, such as "0.0.0.0:0". The caller closes it. */
int eddy_udp_open(const char *address, const eddy_udp_options *options, eddy_udp **udp);
#define eddy_udp_open(...) EDDY_SITED(eddy_udp_open, __VA_ARGS__)

/* Makes one of a datagram socket. On success it owns `fd`. Fails with -EPROTOTYPE for another. */
int eddy_udp_adopt(int fd, eddy_udp **udp);
#define eddy_udp_adopt(...) EDDY_SITED(eddy_udp_adopt, __VA_ARGS__)

/* Frees the address at once, and the socket. Whatever waits fails with -ECANCELED. NULL is
 * allowed. */
void eddy_udp_close(eddy_udp *udp);

/* Sets the default destination, which becomes the only accepted source. NULL undoes that, and may
 * change a port that the kernel chose. */
int eddy_udp_connect(eddy_udp *udp, const eddy_address *peer);

typedef struct eddy_datagram {
  void *data;
  size_t size;       /* to send, or received */
  size_t capacity;   /* of `data`, for a receive */
  eddy_address peer; /* where to or from; zeroed, it means the connected peer */
  bool truncated;    /* it was larger than `capacity`, and the rest is lost */
} eddy_datagram;

/* Waits for room, and sends as many of the datagrams as then fit, many to a system call. Returns
 * that count, which is at least 1. A failure is that of the first datagram. Neighbours with the
 * same size and peer are much cheaper, as they pass through the kernel as one (UDP_SEGMENT). */
ssize_t eddy_udp_send(eddy_udp *udp, const eddy_datagram *datagrams, size_t count);
#define eddy_udp_send(...) EDDY_SITED(eddy_udp_send, __VA_ARGS__)
eddy_id eddy_udp_send_cb(eddy_udp *udp, const eddy_datagram *datagrams, size_t count,
                         eddy_callback *callback, void *data);
#define eddy_udp_send_cb(...) EDDY_SITED(eddy_udp_send_cb, __VA_ARGS__)

/* Waits for a datagram, and receives up to `count` that have arrived. Returns how many. */
ssize_t eddy_udp_receive(eddy_udp *udp, eddy_datagram *datagrams, size_t count);
#define eddy_udp_receive(...) EDDY_SITED(eddy_udp_receive, __VA_ARGS__)
eddy_id eddy_udp_receive_cb(eddy_udp *udp, eddy_datagram *datagrams, size_t count,
                            eddy_callback *callback, void *data);
#define eddy_udp_receive_cb(...) EDDY_SITED(eddy_udp_receive_cb, __VA_ARGS__)

/* Give the socket's own address, and the one that it is connected to. */
int eddy_udp_local_address(const eddy_udp *udp, eddy_address *address);
int eddy_udp_peer_address(const eddy_udp *udp, eddy_address *address);

/* Returns the descriptor, borrowed, for options that eddy lacks. */
int eddy_udp_descriptor(const eddy_udp *udp);

/* Allows sending to broadcast addresses. */
int eddy_udp_set_broadcast(eddy_udp *udp, bool allowed);

/* Sets how many hops a datagram may take, or a multicast one. */
int eddy_udp_set_hops(eddy_udp *udp, int hops);
int eddy_udp_set_multicast_hops(eddy_udp *udp, int hops);

/* Says whether this host's own members get what the socket multicasts. By default they do. */
int eddy_udp_set_multicast_loop(eddy_udp *udp, bool loop);

/* Chooses the interface that multicast goes out on. Here and below, `interface` is a name such as
 * "eth0", or NULL for the kernel's choice. An unknown one fails with -ENODEV. */
int eddy_udp_set_multicast_interface(eddy_udp *udp, const char *interface);

/* Joins or leaves a multicast group, given as an IP address. With a `source` that is not NULL, the
 * membership is only for that sender's datagrams. */
int eddy_udp_join(eddy_udp *udp, const char *group, const char *interface, const char *source);
int eddy_udp_leave(eddy_udp *udp, const char *group, const char *interface, const char *source);

EDDY_END_DECLS

#endif

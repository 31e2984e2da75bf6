/* Sending and receiving datagrams, in batches. sockets.h makes the socket, and completions.h has
 * the rules for the requests. */
#ifndef EDDY_SYS_DATAGRAMS_H
#define EDDY_SYS_DATAGRAMS_H

#include "completions.h"

#include <eddy/udp.h>

#ifdef __linux__
#include "linux/stream_types.h"
#endif

/* Embed it, zeroed, and set each request's `complete`. */
typedef struct sys_datagram_socket {
  sys_handle handle;
  sys_request input, output;
  sys_datagram_state os;
} sys_datagram_socket;

/* `handle` stays the caller's to close. An active request does not keep its address in use once the
 * process has ended. */
void eddy__sys_datagram_init(sys_datagram_socket *self, sys_handle handle);

/* Start `output` and `input`. Each waits until a datagram can move, then moves as many as can
 * without further waiting, and gives that count. A failure is that of the first datagram. */
int64_t eddy__sys_datagram_send(sys_backend *backend, sys_datagram_socket *self,
                                const eddy_datagram *datagrams, size_t count);
int64_t eddy__sys_datagram_receive(sys_backend *backend, sys_datagram_socket *self,
                                   eddy_datagram *datagrams, size_t count);

/* Sets the only peer. An address of no family undoes that. */
int eddy__sys_datagram_connect(sys_handle handle, const eddy_address *peer);

/* Joins or leaves a multicast group, on the interface with that index, or the OS's choice for 0.
 * With a `source` that is not NULL, the membership is only for that sender. */
int eddy__sys_datagram_membership(sys_handle handle, bool join, const eddy_address *group,
                                  uint32_t interface_index, const eddy_address *source);

#endif

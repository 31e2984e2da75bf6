/* Linux's parts of the types in sys/streams.h and sys/datagrams.h. Include those instead. */
#ifndef EDDY_SYS_LINUX_STREAM_TYPES_H
#define EDDY_SYS_LINUX_STREAM_TYPES_H

#include <eddy/lowlevel/descriptor.h>

typedef struct sys_stream_state {
  bool is_socket;
  eddy_nowait device; /* for a pipe or terminal */
} sys_stream_state;

typedef struct sys_datagram_state {
  bool segments; /* the kernel can cut one message into datagrams */
} sys_datagram_state;

#endif

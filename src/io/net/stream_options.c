/* The addresses and options of a stream that is on a socket. */
#include "../stream/descriptor.h"
#include "net.h"

static int get_address(const eddy_stream *stream, bool peer, eddy_address *address) {
  sys_handle handle;
  return eddy__stream_handle(stream, &handle) ?: eddy__sys_socket_address(handle, peer, address);
}

static int set_option(const eddy_stream *stream, sys_socket_option option, int value) {
  sys_handle handle;
  return eddy__stream_handle(stream, &handle) ?: eddy__sys_socket_set(handle, option, value);
}

int eddy_stream_local_address(const eddy_stream *stream, eddy_address *address) {
  return get_address(stream, false, address);
}

int eddy_stream_peer_address(const eddy_stream *stream, eddy_address *address) {
  return get_address(stream, true, address);
}

int eddy_stream_set_no_delay(eddy_stream *stream, bool no_delay) {
  return set_option(stream, SYS_OPTION_NO_DELAY, no_delay);
}

int eddy_stream_set_keep_alive(eddy_stream *stream, eddy_time idle) {
  if (idle < 0 || idle > EDDY_SECONDS(INT16_MAX))
    return eddy_fail(-EINVAL, "the idle time must be from 0 to %d s", INT16_MAX);
  int seconds = (int)((idle + EDDY_SECONDS(1) - 1) / EDDY_SECONDS(1));
  int result = idle ? set_option(stream, SYS_OPTION_KEEP_ALIVE_IDLE, seconds) : 0;
  return result ?: set_option(stream, SYS_OPTION_KEEP_ALIVE, idle > 0);
}

int eddy_stream_set_buffer_sizes(eddy_stream *stream, int receive, int send) {
  int result = receive ? set_option(stream, SYS_OPTION_RECEIVE_BUFFER, receive) : 0;
  return result == 0 && send ? set_option(stream, SYS_OPTION_SEND_BUFFER, send) : result;
}

/* What a service takes from its process: a socket, descriptors and a signal. */
#include "service.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Some containers allow a billion, and a child that closes each in turn would take minutes. */
enum { MOST_DESCRIPTORS = 1 << 20 };

/* By systemd's protocol, the sockets that it passes follow standard error. */
enum { ACTIVATED_SOCKET = 3 };

/* The usual soft limit, 1,024, is there only for the sake of select(). */
void eddy__service_raise_descriptor_limit(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= MOST_DESCRIPTORS)
    return;
  limit.rlim_cur = limit.rlim_max < MOST_DESCRIPTORS ? limit.rlim_max : MOST_DESCRIPTORS;
  setrlimit(RLIMIT_NOFILE, &limit);
}

int eddy__service_dump_signal(const eddy_http_main_options *options) {
  if (options->dump_signal)
    return options->dump_signal;
  struct sigaction present;
  return sigaction(SIGUSR1, NULL, &present) == 0 && present.sa_handler == SIG_DFL ? SIGUSR1 : -1;
}

/* Returns the socket that was passed to this very process, not to an ancestor, or 0. */
static int activated_socket(void) {
  const char *process = getenv("LISTEN_PID"), *count = getenv("LISTEN_FDS");
  if (!process || !count || strtol(process, NULL, 10) != getpid() || strcmp(count, "0") == 0)
    return 0;
  if (strcmp(count, "1") != 0)
    return eddy_fail(-EINVAL, "LISTEN_FDS is %s, but a service takes one socket", count);
  /* A child that kept it would leave clients waiting at a port that nobody serves. */
  fcntl(ACTIVATED_SOCKET, F_SETFD, FD_CLOEXEC);
  return ACTIVATED_SOCKET;
}

int eddy__service_listen(const char *address, const eddy_http_main_options *options,
                         eddy_listener **listener) {
  int descriptor = options->descriptor;
  if (!descriptor)
    EDDY_TRY(descriptor = activated_socket());
  if (descriptor)
    return eddy_wrap(eddy_listener_adopt(descriptor, listener), "cannot serve descriptor %d",
                     descriptor);
  if (!address)
    return eddy_fail(-EINVAL, "the service has no address, and was given no socket");
  return eddy_listen(address, &options->http.listen, listener);
}

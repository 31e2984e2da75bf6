/* Choosing a backend, and passing calls on to it. */
#include "backend.h"
#include "sys/pages.h"
#include "valgrind.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

int eddy__linux_explain(sys_reason *reason, const char *what, int code) {
  (void)snprintf(reason->text, sizeof reason->text, "%s: %s", what, eddy__sys_error_text(code));
  return code;
}

static int refuse(sys_reason *reason, const char *why, int code) {
  (void)snprintf(reason->text, sizeof reason->text, "%s", why);
  return code;
}

static int open_uring(int wake_fd, sys_backend **opened, sys_reason *reason) {
#ifdef EDDY_HAVE_LIBURING
  return eddy__uring_backend.open(wake_fd, opened, reason);
#else
  return refuse(reason, "libeddy was built without liburing", -ENOTSUP);
#endif
}

static int open_named(const char *name, int wake_fd, sys_backend **opened, sys_reason *reason) {
  if (strcmp(name, "uring") == 0)
    return open_uring(wake_fd, opened, reason);
  if (strcmp(name, "epoll") == 0)
    return eddy__epoll_backend.open(wake_fd, opened, reason);
  (void)snprintf(reason->text, sizeof reason->text,
                 "EDDY_BACKEND is \"%.60s\", but must be uring or epoll", name);
  return -EINVAL;
}

static int open_best(int wake_fd, sys_backend **opened, sys_reason *reason) {
  int status = RUNNING_ON_VALGRIND && eddy__sys_heap_is_checked()
                   ? refuse(reason, "Valgrind does not see what io_uring writes", -ENOTSUP)
                   : open_uring(wake_fd, opened, reason);
  return status == 0 ? 0 : eddy__epoll_backend.open(wake_fd, opened, reason);
}

int eddy__sys_backend_open(const char *name, sys_backend **opened, sys_reason *reason) {
  reason->text[0] = '\0';
  int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (wake_fd < 0)
    return eddy__linux_explain(reason, "cannot make the loop's eventfd", -errno);
  int status =
      name ? open_named(name, wake_fd, opened, reason) : open_best(wake_fd, opened, reason);
  if (status < 0)
    close(wake_fd);
  return status;
}

void eddy__sys_backend_close(sys_backend *backend) {
  int wake_fd = backend->wake_fd;
  free(backend->slots);
  backend->type->close(backend);
  close(wake_fd);
}

const char *eddy__sys_backend_name(const sys_backend *backend) { return backend->type->name; }

int eddy__sys_backend_wait(sys_backend *backend, eddy_time timeout) {
  return backend->type->wait(backend, timeout);
}

void eddy__sys_backend_wake(sys_backend *backend) { eventfd_write(backend->wake_fd, 1); }

void eddy__sys_backend_submit(sys_backend *backend) { backend->type->submit(backend); }

void eddy__sys_backend_submit_at_once(sys_backend *backend, bool on) {
  backend->submits_at_once = on;
}

void eddy__sys_backend_trim(sys_backend *backend) {
  if (backend->type->trim)
    backend->type->trim(backend);
}

/* File calls that io_uring serves with no thread: a read that has missed the cache, and cached
 * opens, reads and closes in batches. It would hand most other calls to threads of its own, or has
 * no opcode for them.
 *
 * A batch deals with plain success alone. Anything else is left to the usual way. */
#include "call.h"

enum { LARGEST_BATCHED_READ = 16 << 10 }; /* beyond this, copying costs more than the call */

static sys_file_call *call_of(sys_request *request) {
  return EDDY_CONTAINER(request, sys_file_call, started);
}

static bool start(sys_backend *backend, sys_file_call *call, sys_completion *complete,
                  sys_request_state what) {
  call->started = (sys_request){complete, .os = what};
  call->backend = backend;
  return eddy__linux_start(backend, &call->started) == SYS_PENDING;
}

static sys_request_state read_of(const eddy_fs_request *request, request_kind kind) {
  return (sys_request_state){kind, request->fd, request->buffers->iov_base,
                             request->buffers->iov_len, .offset = request->offset};
}

/* A short count nearly always means the end of the file, but only another read can tell. */
static void complete_read(sys_request *request, int64_t result, const void *bytes) {
  sys_file_call *call = call_of(request);
  if (result > 0 && result < (int64_t)request->os.size) {
    call->progress = (sys_progress){.within = (size_t)result, .bytes = result};
    result = eddy__fs_read_cached(call);
  }
  call->complete(call, result);
}

bool eddy__sys_file_start(sys_backend *backend, sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  return call->needs_disk && request->count == 1 && request->offset >= 0 &&
         start(backend, call, complete_read, read_of(request, REQUEST_READ));
}

/* A named pipe's open must wait for a writer, which the blocking call does with `opened`. */
static void complete_pipe_test(sys_request *request, int64_t result, const void *bytes) {
  sys_file_call *call = call_of(request);
  if (result >= 0) {
    *call->result = eddy__fs_descriptor_value(call->opened.os);
    call->opened = SYS_NO_HANDLE;
  }
  call->complete(call, result >= 0 ? 0 : SYS_PENDING);
}

static void complete_open(sys_request *request, int64_t result, const void *bytes) {
  sys_file_call *call = call_of(request);
  if (result >= 0) {
    call->opened.os = (int)result;
    call->file->left_nonblocking = true;
    if (start(call->backend, call, complete_pipe_test,
              (sys_request_state){REQUEST_REFUSE_PIPE, .fd = (int)result}))
      return;
  }
  call->complete(call, SYS_PENDING);
}

static void complete_cached_read(sys_request *request, int64_t result, const void *bytes) {
  sys_file_call *call = call_of(request);
  bool done = result == 0 || result == (int64_t)request->os.size;
  if (!done && result > 0)
    call->progress = (sys_progress){.within = (size_t)result, .bytes = result};
  call->complete(call, done ? result : SYS_PENDING);
}

static void complete_close(sys_request *request, int64_t result, const void *bytes) {
  call_of(request)->closed = true;
  call_of(request)->complete(call_of(request), result);
}

bool eddy__sys_file_can_batch(const sys_backend *backend, const sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  if (!eddy__linux_serves_files(backend))
    return false;
  if (request->kind == EDDY_FS_OPEN)
    return request->path &&
           (request->flags & (O_ACCMODE | O_CREAT | O_TRUNC | O_NONBLOCK)) == O_RDONLY;
  /* On a socket or an unnamed pipe, io_uring would ignore an offset rather than refuse it. */
  if (request->kind == EDDY_FS_READ)
    return !call->file->adopted && request->count == 1 && request->offset >= 0 &&
           request->buffers->iov_len > 0 && request->buffers->iov_len <= LARGEST_BATCHED_READ;
  return request->kind == EDDY_FS_CLOSE && (call->file->flags & O_ACCMODE) == O_RDONLY;
}

bool eddy__sys_file_start_in_batch(sys_backend *backend, sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  if (request->kind == EDDY_FS_OPEN)
    return start(backend, call, complete_open,
                 (sys_request_state){REQUEST_OPEN_CACHED, .buffer = (char *)request->path,
                                     .open_flags = request->flags | O_NONBLOCK});
  if (request->kind == EDDY_FS_READ)
    return start(backend, call, complete_cached_read, read_of(request, REQUEST_READ_CACHED));
  return start(backend, call, complete_close,
               (sys_request_state){REQUEST_CLOSE, .fd = request->fd});
}

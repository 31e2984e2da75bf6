/* A program gives a child a stream as a bare number, from eddy_stream_descriptor(). So the streams
 * whose descriptors have been asked for are kept in a list, where the child's start finds them. */
#include "share.h"
#include "descriptor.h"
#include "sys/linux/requests.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct exposed_streams {
  eddy_link descriptors;
  int64_t last_number;
} exposed_streams;

static exposed_streams *exposed(void) {
  static const eddy_loop_state_type EXPOSED = {sizeof(exposed_streams), NULL};
  exposed_streams *self = eddy_context_current() ? eddy_loop_state(&EXPOSED) : NULL;
  if (self && !self->descriptors.next)
    eddy_list_init(&self->descriptors);
  return self;
}

int eddy_stream_descriptor(const eddy_stream *stream) {
  if (eddy_resource_check(&stream->resource) < 0)
    return -EBADF;
  descriptor *self = eddy__descriptor_of(stream);
  if (!self)
    return eddy_fail(-ENOTSUP, "the stream has no descriptor");
  exposed_streams *all = eddy_list_empty(&self->exposure) ? exposed() : NULL;
  if (all)
    eddy_list_push(&all->descriptors, &self->exposure);
  return self->fd;
}

static eddy_stream *find(int fd, int64_t number) {
  exposed_streams *all = exposed();
  if (!all)
    return NULL;
  EDDY_LIST_EACH (link, &all->descriptors) {
    const descriptor *each = EDDY_CONTAINER(link, descriptor, exposure);
    if (each->fd == fd || each->shared_as == number)
      return each->stream->stage == STREAM_OPEN && !each->stream->upper ? each->stream : NULL;
  }
  return NULL;
}

eddy_stream *eddy__stream_at(int fd) { return find(fd, -1); }

eddy_stream *eddy__stream_shared_as(int64_t number) { return find(-1, number); }

/* Neither request waits for the peer: a send takes what fits, and the receive is cancelled. */
static bool is_unsettled(const descriptor *self) {
  return (self->in.os.kind == REQUEST_RECEIVE && sys_request_active(&self->in)) ||
         (self->out.os.kind == REQUEST_SEND && sys_request_active(&self->out));
}

int64_t eddy__stream_share(eddy_stream *stream) {
  descriptor *self = stream->state;
  self->origin = ORIGIN_SHARED;
  self->device.nonblocking = false;
  if (self->in.os.kind == REQUEST_RECEIVE)
    eddy__sys_cancel(&self->in);
  eddy__stream_pump(stream);
  while (is_unsettled(self)) {
    int result = eddy__collect_completions();
    if (result < 0)
      return result;
  }
  if (stream->receiving)
    return eddy_fail(-EBUSY, "a read of the stream is under way");
  return self->shared_as = self->shared_as ?: ++exposed()->last_number;
}

bool eddy__stream_is_input_only(const eddy_stream *stream) {
  return stream->output_stage == OUTPUT_ENDED ||
         (fcntl(eddy__descriptor_of(stream)->fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

void eddy__stream_lose_input(eddy_stream *stream, int code) {
  eddy_stream_consume(stream, SIZE_MAX);
  stream->input_ended = stream->input_error;
  eddy__stream_receive(stream, code, NULL);
}

/* A program gives a child a stream as a bare number, from eddy_stream_descriptor(). So the streams
 * whose descriptors have been asked for are kept in a list, where the child's start finds them. */
#include "share.h"
#include "descriptor.h"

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
  sys_handle handle;
  int result = eddy__stream_handle(stream, &handle);
  if (result < 0)
    return result;
  descriptor *self = eddy__descriptor_of(stream);
  exposed_streams *all = eddy_list_empty(&self->exposed_link) ? exposed() : NULL;
  if (all)
    eddy_list_push(&all->descriptors, &self->exposed_link);
  return sys_descriptor_of(handle);
}

static eddy_stream *find(int fd, int64_t number) {
  exposed_streams *all = exposed();
  if (!all)
    return NULL;
  EDDY_LIST_EACH (link, &all->descriptors) {
    const descriptor *each = EDDY_CONTAINER(link, descriptor, exposed_link);
    if (sys_descriptor_of(each->io.handle) == fd || each->shared_as == number)
      return each->stream->stage == STREAM_OPEN && !each->stream->upper ? each->stream : NULL;
  }
  return NULL;
}

eddy_stream *eddy__stream_at(int fd) { return find(fd, -1); }

eddy_stream *eddy__stream_shared_as(int64_t number) { return find(-1, number); }

/* Only once both requests have ended is it known how much was read and written. A cancelled one
 * does not wait for the peer. A completion may start another, so each round cancels again. Whatever
 * is still wanted starts anew when the loop next runs. */
static int end_requests(sys_stream *io) {
  for (;;) {
    eddy__sys_cancel(&io->read_request);
    eddy__sys_cancel(&io->write_request);
    if (!sys_request_active(&io->read_request) && !sys_request_active(&io->write_request))
      return 0;
    int result = eddy__collect_completions();
    if (result < 0)
      return result;
  }
}

int64_t eddy__stream_share(eddy_stream *stream) {
  descriptor *self = stream->state;
  self->origin = ORIGIN_SHARED;
  eddy__sys_stream_share(&self->io);
  eddy__stream_advance_output(stream);
  int result = end_requests(&self->io);
  if (result < 0)
    return result;
  if (stream->receiving)
    return eddy_fail(-EBUSY, "a read of the stream is under way");
  return self->shared_as = self->shared_as ?: ++exposed()->last_number;
}

bool eddy__stream_is_input_only(const eddy_stream *stream) {
  return stream->output_stage == OUTPUT_ENDED ||
         eddy__sys_handle_is_read_only(eddy__descriptor_of(stream)->io.handle);
}

void eddy__stream_lose_input(eddy_stream *stream, int code) {
  eddy_stream_consume(stream, SIZE_MAX);
  stream->input_ended = stream->input_error;
  eddy__stream_receive(stream, code, NULL);
}

/* Bytes that a stream has read ahead cannot be put back into the OS. So if there are any, the
 * child's input is a new pipe, which a feeder (sys/feeders.h) fills with those bytes and then with
 * the rest. The loop cannot do that itself, because eddy_process_run_sync() blocks it.
 *
 * When the child ends, what it has not read goes back to the front of the stream. If it outlives
 * us instead, the feeder is detached. Each feeder is either stopped or detached, exactly once. */
#include "shared_streams.h"
#include "../stream/share.h"
#include "loop/private.h"
#include "sys/devices.h"
#include "sys/feeders.h"
#include "sys/processes.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/scope.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct piped_input {
  piped_input *next;   /* of the same child */
  eddy_link outliving; /* in the loop's list, if the child has `outlive` */
  int64_t stream;      /* its number from eddy__stream_share(), since it may be closed meanwhile */
  sys_feeder *feeder;
  bool is_detached;
  eddy_stdio stdio[]; /* the child's descriptors, with the pipe in place of the stream's */
};

static void detach(piped_input *self) {
  if (self->is_detached)
    return;
  self->is_detached = true;
  if (eddy__sys_feeder_detach(self->feeder) < 0)
    (void)fputs("eddy: a child's input is cut short, since no process can feed it\n", stderr);
}

void eddy__piped_inputs_detach(piped_input *inputs) {
  for (; inputs; inputs = inputs->next)
    detach(inputs);
}

typedef struct outliving_inputs {
  eddy_link list;
  eddy_exit_flusher *at_exit;
} outliving_inputs;

static void free_outliving(void *all) {
  eddy__exit_flusher_free(((outliving_inputs *)all)->at_exit);
}

static const eddy_loop_state_type OUTLIVING = {sizeof(outliving_inputs), free_outliving};

static void detach_outliving(void) {
  outliving_inputs *all = eddy_loop_state(&OUTLIVING);
  EDDY_LIST_EACH (link, &all->list)
    detach(EDDY_CONTAINER(link, piped_input, outliving));
}

static int detach_at_exit(piped_input *self) {
  outliving_inputs *all = eddy_loop_state(&OUTLIVING);
  if (all && !all->at_exit) {
    eddy_list_init(&all->list);
    all->at_exit = eddy__exit_flusher_new(detach_outliving);
  }
  if (!all || !all->at_exit)
    return -ENOMEM;
  eddy_list_push(&all->list, &self->outliving);
  eddy__exit_flusher_count(all->at_exit, 1);
  return 0;
}

static void free_input(piped_input *self) {
  if (!eddy_list_empty(&self->outliving))
    eddy__exit_flusher_count(((outliving_inputs *)eddy_loop_state(&OUTLIVING))->at_exit, -1);
  eddy_list_remove(&self->outliving);
  if (self->feeder)
    eddy__sys_feeder_free(self->feeder);
  free(self);
}

static int share_input(eddy_process_options *options, size_t index, eddy_stream *stream,
                       piped_input **inputs) {
  sys_handle source = sys_handle_of_descriptor(options->stdio[index].fd);
  int64_t number = eddy__stream_share(stream);
  EDDY_TRY(number);
  eddy_bytes unread = eddy_stream_unread(stream);
  /* A child needs its terminal itself, not a pipe. What was typed ahead stays in the stream. */
  if (unread.size == 0 || eddy__sys_is_terminal(source))
    return 0;
  piped_input *self = malloc(sizeof *self + options->stdio_count * sizeof(eddy_stdio));
  if (!self)
    return -ENOMEM;
  *self = (piped_input){*inputs, .stream = number};
  eddy_list_init(&self->outliving);
  int result = options->outlive ? detach_at_exit(self) : 0;
  if (result == 0)
    result =
        eddy__sys_feeder_start(source, unread.data, unread.size, EDDY_STREAM_BUFFER, &self->feeder);
  if (result < 0) {
    free_input(self);
    return result;
  }
  eddy_stream_consume(stream, unread.size);
  options->stdio = memcpy(self->stdio, options->stdio, options->stdio_count * sizeof(eddy_stdio));
  self->stdio[index].fd = sys_descriptor_of(eddy__sys_feeder_pipe(self->feeder));
  *inputs = self;
  return 0;
}

static eddy_stream *stream_for(const eddy_process_options *options, size_t index) {
  bool is_given = index < options->stdio_count && options->stdio[index].kind == EDDY_STDIO_FD;
  return is_given ? eddy__stream_at(options->stdio[index].fd) : NULL;
}

int eddy__share_streams(eddy_process_options *options, piped_input **inputs) {
  *inputs = NULL;
  for (size_t i = SYS_CHILD_OUTPUT; i < options->stdio_count; i++) {
    eddy_stream *output = stream_for(options, i);
    if (!output)
      continue;
    EDDY_TRY(eddy__stream_share(output));
    if (eddy_stream_unsent(output) > 0)
      return eddy_fail(-EBUSY, "flush a stream before it becomes a child's descriptor %zu", i);
  }
  int result = 0;
  for (size_t i = 0; i < options->stdio_count && result == 0; i++) {
    eddy_stream *input = stream_for(options, i);
    /* A pipe cannot stand in for a descriptor that the child may also write to. */
    if (input &&
        (i == SYS_CHILD_INPUT || (i > SYS_CHILD_ERRORS && eddy__stream_is_input_only(input))))
      result = share_input(options, i, input, inputs);
  }
  if (result < 0) {
    eddy__piped_inputs_end(*inputs);
    *inputs = NULL;
  }
  return result;
}

static int put_back(void *stream, const void *bytes, size_t size) {
  return eddy_stream_push_back(stream, bytes, size);
}

static void stop_and_give_back(piped_input *self) {
  eddy__sys_feeder_stop(self->feeder);
  eddy_stream *stream = eddy__stream_shared_as(self->stream);
  int result = stream ? eddy__sys_feeder_take_back(self->feeder, put_back, stream) : 0;
  if (result < 0)
    eddy__stream_lose_input(stream, result);
}

void eddy__piped_inputs_end(piped_input *inputs) {
  for (piped_input *next; inputs; inputs = next) {
    next = inputs->next;
    if (!inputs->is_detached)
      stop_and_give_back(inputs);
    free_input(inputs);
  }
}

/* Sending what is left in the streams' buffers when the process exits.
 *
 * The loop cannot run: that would call the program's callbacks, and fill or send buffers that may
 * be gone with main()'s frame. So the output is written without requests, again and again for
 * as long as peers take it, and waiting reads and writes are left alone. */
#include "descriptor.h"
#include "sys/clocks.h"
#include "sys/sockets.h"

#include <eddy/stats.h>

/* How long the exit waits while no peer takes anything. */
#define LONGEST_STALL EDDY_SECONDS(2)
#define SHORTEST_PAUSE EDDY_US(100)
#define LONGEST_PAUSE EDDY_MS(20)

/* The list of streams borrows their flushers' links. That withdraws any wake-up that was due, so
 * each stream is given another when it leaves the list. */
static eddy_stream *stream_at(eddy_link *link) {
  return EDDY_CONTAINER(link, eddy_stream, flusher.link);
}

static void list_unsent(eddy_link *streams) {
  EDDY_LIST_EACH (link, &eddy_context_background()->runnables) {
    eddy_runnable *runnable = EDDY_CONTAINER(link, eddy_runnable, member);
    if (runnable->type->run != eddy__stream_run)
      continue;
    eddy_stream *stream = EDDY_CONTAINER(runnable, eddy_stream, runnable);
    if (stream->stage > STREAM_FLUSHING)
      continue;
    eddy_list_remove(&stream->flusher.link);
    eddy_list_push(streams, &stream->flusher.link);
  }
}

/* True if a close that is under way would still have sent something like TLS's closing message. */
static bool needs_shutdown(const eddy_stream *stream) {
  return stream->stage == STREAM_FLUSHING && !stream->driver &&
         stream->output_stage == OUTPUT_OPEN && eddy_list_empty(&stream->writers);
}

/* Programs do call exit() from signal handlers, which mostly run as a system call returns. If that
 * was a write, nothing tells how much it took, and sending again would repeat bytes. */
static bool was_interrupted(const eddy_stream *stream) {
  bool awaits_count = stream->sending && !sys_request_active(&stream->io->write_request);
  return stream->draining || awaits_count || (stream->lower && was_interrupted(stream->lower));
}

/* Returns true if some output has to wait. */
static bool try_flush(eddy_stream *stream) {
  /* Nothing is buffered while a waiting write is sent directly. */
  if (was_interrupted(stream) || stream->sending == SENDING_DIRECTLY)
    return false;
  descriptor *bottom = eddy__descriptor_of(stream);
  if (bottom && bottom->stream->sending) {
    int64_t sent = eddy__sys_take_result(&bottom->io.write_request);
    if (sent == SYS_PENDING)
      return true;
    eddy__stream_sent(bottom->stream, sent);
  }
  if (bottom)
    bottom->exiting = true;
  if (needs_shutdown(stream))
    stream->output_stage = OUTPUT_ENDING;
  bool waits = false;
  for (eddy_stream *level = stream; level; level = level->lower)
    waits |= eddy__stream_send_buffered(level) == -EAGAIN;
  if (bottom)
    bottom->exiting = false;
  /* Only the loop could move any other transport on. */
  return waits && bottom;
}

/* A pipe can often be made to hold the rest, and then its reader may come at any time. */
static void enlarge_pipe(const eddy_stream *stream) {
  eddy__sys_pipe_enlarge(eddy__descriptor_of(stream)->io.handle, eddy_stream_unsent(stream));
}

/* As after a close that times out, the peer must not take a part for the whole. */
static void give_up(eddy_stream *stream) {
  const descriptor *bottom = eddy__descriptor_of(stream);
  if (bottom->origin != ORIGIN_SHARED)
    eddy__sys_reset_on_close(bottom->io.handle);
  for (eddy_stream *level = stream; level; level = level->lower)
    eddy__stream_fail_output(
        level,
        eddy_error_new(-ETIMEDOUT, NULL, "the peer did not take the output before the exit"));
}

static void print_unreported_error(eddy_stream *stream) {
  eddy_error *error = eddy__stream_take_unreported_error(stream);
  if (error)
    eddy_error_print(error, stderr);
  eddy_error_release(error);
}

/* Tries each stream once, and removes those that are finished. Returns the bytes that are left. */
static size_t try_flush_all(eddy_link *streams, eddy_time elapsed, eddy_time stalled) {
  size_t unsent = 0;
  for (eddy_link *link = streams->next, *next; link != streams; link = next) {
    next = link->next;
    eddy_stream *stream = stream_at(link);
    bool waits = try_flush(stream);
    if (waits && elapsed == 0)
      enlarge_pipe(stream);
    if (waits && stream->close_timeout != EDDY_FOREVER &&
        (stalled > LONGEST_STALL || elapsed > stream->close_timeout)) {
      give_up(stream);
      waits = false;
    }
    if (waits) {
      unsent += eddy_stream_unsent(stream);
    } else {
      print_unreported_error(stream);
      eddy_list_remove(link);
      eddy__stream_wake_soon(stream);
    }
  }
  return unsent;
}

static void flush_streams(void) {
  eddy_error *current = eddy_error_swap(NULL);
  eddy_link streams;
  eddy_list_init(&streams);
  list_unsent(&streams);
  eddy_time start = eddy_real_now(), last_progress = start;
  for (size_t unsent = try_flush_all(&streams, 0, 0); !eddy_list_empty(&streams);) {
    eddy_time pause = (eddy_real_now() - last_progress) / 4;
    eddy__sys_sleep(MIN(MAX(pause, SHORTEST_PAUSE), LONGEST_PAUSE));
    eddy_time now = eddy_real_now();
    size_t left = try_flush_all(&streams, now - start, now - last_progress);
    if (left != unsent)
      last_progress = now;
    unsent = left;
  }
  eddy_error_release(eddy_error_swap(current));
}

static void free_flusher(void *state) { eddy__exit_flusher_free(*(eddy_exit_flusher **)state); }

eddy_exit_flusher *eddy__streams_exit_flusher(void) {
  static const eddy_loop_state_type type = {sizeof(eddy_exit_flusher *), free_flusher};
  eddy_exit_flusher **flusher = (eddy_exit_flusher **)eddy_loop_state(&type);
  if (flusher && !*flusher)
    *flusher = eddy__exit_flusher_new(flush_streams);
  return flusher ? *flusher : NULL;
}

#include <eddy/lowlevel/steps.h>
#include <eddy/stream.h>
#include <eddy/task.h>
#include <stdlib.h>

static int64_t copy_through(eddy_stream *from, eddy_stream *to, char *buffer) {
  int64_t total = 0;
  for (ssize_t count; (count = eddy_read(from, buffer, EDDY_STREAM_BUFFER)) != 0; total += count)
    EDDY_TRY(count < 0 ? count : eddy_write(to, buffer, count));
  return eddy_flush(to) ?: total;
}

int64_t(eddy_copy)(eddy_stream *from, eddy_stream *to) {
  /* Not on the stack, which may be small, and whose pages would stay resident. */
  char *buffer = malloc(EDDY_STREAM_BUFFER);
  int64_t result = buffer ? copy_through(from, to, buffer) : -ENOMEM;
  free(buffer);
  return result;
}

typedef struct {
  eddy_stream *from, *to;
} copy_arguments;

static int64_t copy_steps(void *arguments, eddy_value *result) {
  const copy_arguments *copy = arguments;
  return eddy_copy(copy->from, copy->to);
}

eddy_id(eddy_copy_cb)(eddy_stream *from, eddy_stream *to, eddy_callback *callback, void *data) {
  copy_arguments copy = {from, to};
  return eddy_task_submit("copy", copy_steps, &copy, sizeof copy, callback, data);
}

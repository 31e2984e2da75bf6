/* eddy inside a libuv program. libuv owns the thread and reads standard input, which is a pipe.
 * An eddy task sends each piece of input to a server, and prints the answer or gives up in time.
 * The program ends when neither loop has work. Usage: eddy-in-libuv HOST:PORT MILLISECONDS */
#include <eddy/eddy.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

/* --- The bridge --- */

static eddy_loop *guest;
static uv_poll_t guest_ready;
static uv_prepare_t before_waiting;
static bool failed;

/* If the budget runs out, the descriptor stays readable, and libuv's other handles get a turn. */
static void run_guest(uv_poll_t *handle, int status, int events) {
  failed |= eddy_loop_run_for(guest, EDDY_MS(2)) < 0;
}

/* libuv must wait for eddy's work, and only while there is any. A callback of either loop may have
 * started or cancelled some, so this is decided anew before each wait. */
static void update_reference(uv_prepare_t *handle) {
  if (eddy_loop_alive(guest))
    uv_ref((uv_handle_t *)&guest_ready);
  else
    uv_unref((uv_handle_t *)&guest_ready);
}

static int attach_guest(uv_loop_t *host) {
  EDDY_TRY(eddy_loop_new(NULL, &guest));
  int fd = eddy_loop_descriptor(guest);
  EDDY_TRY(fd);
  EDDY_TRY(uv_poll_init(host, &guest_ready, fd)); /* on Unix, libuv's errors are -errno too */
  EDDY_TRY(uv_poll_start(&guest_ready, UV_READABLE, run_guest));
  uv_prepare_init(host, &before_waiting);
  uv_unref((uv_handle_t *)&before_waiting);
  return uv_prepare_start(&before_waiting, update_reference);
}

static void run_both(uv_loop_t *host) {
  do { /* libuv's very last callback may have started work on eddy */
    update_reference(&before_waiting);
    uv_run(host, UV_RUN_DEFAULT);
  } while (eddy_loop_alive(guest));
}

/* libuv must stop watching the descriptor before eddy closes it. */
static void detach_guest(uv_loop_t *host) {
  uv_close((uv_handle_t *)&guest_ready, NULL);
  uv_close((uv_handle_t *)&before_waiting, NULL);
  uv_run(host, UV_RUN_DEFAULT);
  failed |= eddy_loop_free(guest) < 0;
}

/* --- New code, on eddy --- */

static const char *address;
static eddy_time timeout;

static int ask(const char *question) {
  EDDY_SCOPE(scope, .timeout = timeout);
  EDDY_AUTO eddy_stream *server = NULL;
  char answer[256];
  EDDY_TRY(eddy_connect(address, NULL, &server));
  EDDY_TRY(eddy_write(server, question, strlen(question)));
  ssize_t length = eddy_read_line(server, answer, sizeof answer);
  EDDY_TRY(length ?: -ENODATA);
  printf("answer: %s", answer);
  return 0;
}

static int ask_task(void *question) {
  EDDY_DEFER(free, question);
  int status = ask(question);
  if (status < 0)
    printf("no answer: %s\n", eddy_code_name(status));
  return 0;
}

/* --- The program's own code, on libuv --- */

/* Starting work is enough: eddy's descriptor tells libuv about it. */
static void start_asking(const char *text, size_t size) {
  char *question = strndup(text, size);
  if (!question || eddy_spawn(NULL, ask_task, question) < 0) {
    free(question);
    failed = true;
  }
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
  static char bytes[4096];
  *buffer = uv_buf_init(bytes, sizeof bytes);
}

static void on_closed(uv_handle_t *input) { start_asking("goodbye\n", strlen("goodbye\n")); }

static void on_input(uv_stream_t *input, ssize_t size, const uv_buf_t *buffer) {
  if (size > 0)
    start_asking(buffer->base, size);
  else if (size < 0)
    uv_close((uv_handle_t *)input, on_closed);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: ... | %s HOST:PORT MILLISECONDS\n", argv[0]);
    return 2;
  }
  address = argv[1];
  timeout = EDDY_MS(strtol(argv[2], NULL, 10));
  setlinebuf(stdout);

  uv_loop_t host;
  uv_pipe_t input;
  int status = uv_loop_init(&host) ?: attach_guest(&host) ?: uv_pipe_init(&host, &input, false);
  status = status ?: uv_pipe_open(&input, 0);
  status = status ?: uv_read_start((uv_stream_t *)&input, lend_buffer, on_input);
  if (status < 0) {
    fprintf(stderr, "cannot start: %s\n", strerror(-status));
    return 1;
  }
  run_both(&host);
  detach_guest(&host);
  return uv_loop_close(&host) < 0 || failed;
}

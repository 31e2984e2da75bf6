/* A server's WebSocket, on a unix socket in the temporary folder. The input is one byte that says
 * how to cut up the rest, which is what a client sends after its handshake. */
#include "fuzz.h"

#include "web/push/utf8.h"
#include "web/websocket/frames.h"

enum { LARGEST_MESSAGE = 300 };

/* What reading finds: the frames that a server's answer has for it, and how it ends. */
typedef struct {
  buffer messages, pongs;
  int code; /* of the close, or 0 */
} reading;

static void add_frame(buffer *to, frame_opcode opcode, const char *payload, size_t size) {
  char header[LARGEST_HEADER];
  append(to, header, eddy__frames_compose_header(header, opcode, true, size, NULL));
  append(to, payload, size);
}

static void take_finding(reading *result, const finding *found, frame_opcode pong) {
  if (found->kind == FOUND_MESSAGE) {
    const stored_message *message = found->message;
    CHECK(message->size <= LARGEST_MESSAGE && message->data[message->size] == '\0');
    CHECK(message->binary || eddy__is_utf8(message->data, message->size));
    add_frame(&result->messages, message->binary ? FRAME_BINARY : FRAME_TEXT, message->data,
              message->size);
    eddy__frames_free_message(found->message);
  } else if (found->kind == FOUND_CONTROL && found->opcode == FRAME_CLOSE) {
    result->code = close_code_of(found);
  } else if (found->kind == FOUND_CONTROL && found->opcode == pong) {
    add_frame(&result->pongs, FRAME_PONG, found->payload, found->size);
  }
}

/* The reader gets `step` more bytes each time that it needs some. */
static reading read_all(eddy_bytes input, size_t step, bool from_client) {
  frame_reader reader = {.max_message_size = LARGEST_MESSAGE, .masked = from_client};
  reading result = {0};
  for (size_t shown = 0; !result.code;) {
    finding found;
    ssize_t used = eddy__frames_read(&reader, (eddy_bytes){input.data, shown}, &found);
    if (used < 0) {
      CHECK(is_explained(used) && (used == -EPROTO || used == -EILSEQ || used == -EMSGSIZE));
      result.code = used == -EPROTO ? 1002 : used == -EILSEQ ? 1007 : 1009;
    } else if (used > 0) {
      CHECK((size_t)used <= shown);
      take(&input, used);
      shown -= used;
      take_finding(&result, &found, from_client ? FRAME_PING : FRAME_PONG);
    } else if (shown < input.size) {
      shown = MIN(input.size, shown + step);
    } else {
      break;
    }
  }
  eddy__frames_free_message(reader.message);
  return result;
}

static void forget(reading *self) {
  buffer_free(&self->messages);
  buffer_free(&self->pongs);
}

static void check_same(const reading *first, reading second) {
  CHECK(first->code == second.code && same(contents(first->messages), contents(second.messages)) &&
        same(contents(first->pongs), contents(second.pongs)));
  forget(&second);
}

static int echo(eddy_http_request *request, void *data) {
  eddy_websocket *socket;
  eddy_websocket_options options = {.max_message_size = LARGEST_MESSAGE};
  EDDY_TRY(eddy_websocket_accept(request, &options, &socket));
  eddy_message message;
  int status;
  while ((status = eddy_websocket_receive(socket, &message)) > 0)
    EDDY_TRY(eddy_websocket_send(socket, message));
  return status;
}

static int blame_server(eddy_error *error, void *data) {
  eddy_error_print(error, stderr);
  CHECK(!"no input is the server's own failure");
}

static int converse(const char *address, eddy_bytes input, buffer *output) {
  static const char handshake[] =
      "GET / HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
      "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
  EDDY_AUTO eddy_stream *client = NULL;
  char part[4096];
  EDDY_TRY(eddy_connect(address, NULL, &client));
  EDDY_TRY(eddy_write(client, handshake, strlen(handshake)));
  while (eddy_read_line(client, part, sizeof part) > 2)
    continue;
  EDDY_TRY(eddy_write(client, input.data, input.size));
  EDDY_TRY(eddy_shutdown(client));
  for (ssize_t size; (size = eddy_read(client, part, sizeof part)) > 0;)
    append(output, part, size);
  return 0;
}

static int serve(void *server) { return eddy_http_server_run(server); }

static int ask_server(eddy_bytes input, buffer *output) {
  BUFFER(address);
  append_format(&address, "unix:%s/socket", own_folder());
  EDDY_AUTO eddy_http_server *server = NULL;
  EDDY_TRY(eddy_http_server_new(address.data, echo, NULL,
                                &(eddy_http_options){.on_error = blame_server}, &server));
  EDDY_SCOPE(scope, .name = "server");
  EDDY_TRY(eddy_spawn(scope, serve, server));
  EDDY_TRY(converse(address.data, input, output));
  eddy_http_server_stop(server, EDDY_FOREVER);
  return eddy_scope_join(scope);
}

static int check(void *data) {
  eddy_bytes cut = take(data, 1), input = take(data, 4096);
  size_t step = 1 + (cut.size ? (uint8_t)*cut.data : 0);
  reading as_server = read_all(input, input.size, true),
          as_client = read_all(input, input.size, false);
  check_same(&as_server, read_all(input, step, true));
  check_same(&as_client, read_all(input, step, false));
  BUFFER(output);
  CHECK(ask_server(input, &output) == 0);
  /* A client that leaves without a close is owed nothing. */
  if (as_server.code)
    check_same(&as_server, read_all(contents(output), output.size, false));
  forget(&as_server);
  forget(&as_client);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  return run_input(data, size, false, check);
}

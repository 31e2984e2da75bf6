/* What both sides of the opening handshake need, and the client's side. accept.c is the server's.
 */
#include "socket.h"

#include <eddy/lowlevel/websocket_handshake.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <string.h>
#include <strings.h>

int eddy__websocket_prove(const char *key, char proof[PROOF_SIZE]) {
  char text[] = "........................258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  memcpy(text, key, KEY_LENGTH);
  unsigned char hash[EVP_MAX_MD_SIZE];
  unsigned size;
  if (!EVP_Digest(text, strlen(text), hash, &size, EVP_sha1(), NULL)) {
    ERR_clear_error();
    return -ENOMEM;
  }
  EVP_EncodeBlock((unsigned char *)proof, hash, (int)size);
  return 0;
}

int eddy_websocket_make_offer(const eddy_websocket_options *options, eddy_websocket_offer *offer) {
  const char *protocols = options ? options->protocols : NULL;
  *offer = (eddy_websocket_offer){.headers = {offer->fields, protocols && *protocols ? 5 : 4},
                                  .fields = {{"Upgrade", "websocket"},
                                             {"Connection", "Upgrade"},
                                             {"Sec-WebSocket-Version", "13"},
                                             {"Sec-WebSocket-Key", offer->key},
                                             {"Sec-WebSocket-Protocol", protocols}}};
  unsigned char nonce[16];
  if (RAND_bytes(nonce, sizeof nonce) != 1)
    return eddy_fail(-EIO, "there are no random bytes for a WebSocket's key");
  EVP_EncodeBlock((unsigned char *)offer->key, nonce, sizeof nonce);
  return 0;
}

static int bad_answer(const char *fault) {
  return eddy_fail(-EPROTO, "the server's answer to a WebSocket handshake %s", fault);
}

static int check_answer(const eddy_websocket_offer *offer, eddy_http_fields answer,
                        eddy_bytes *protocol) {
  if (strcasecmp(eddy_http_find(answer, "Upgrade") ?: "", "websocket") != 0 ||
      !eddy__http_header_has(answer, "Connection", WORD("upgrade"), true))
    return bad_answer("is no upgrade to WebSocket");
  char proof[PROOF_SIZE];
  EDDY_TRY(eddy__websocket_prove(offer->key, proof));
  if (strcmp(eddy_http_find(answer, "Sec-WebSocket-Accept") ?: "", proof) != 0)
    return bad_answer("has a wrong Sec-WebSocket-Accept");
  if (*(eddy_http_find(answer, "Sec-WebSocket-Extensions") ?: ""))
    return bad_answer("names an extension that was not offered");
  protocol->data = eddy_http_find(answer, "Sec-WebSocket-Protocol") ?: "";
  protocol->size = strlen(protocol->data);
  if (protocol->size &&
      !eddy__http_header_has(offer->headers, "Sec-WebSocket-Protocol", *protocol, false))
    return bad_answer("names a subprotocol that was not offered");
  return 0;
}

int(eddy_websocket_adopt)(eddy_stream *stream, const eddy_websocket_offer *offer,
                          eddy_http_fields answer, const eddy_websocket_options *options,
                          eddy_websocket **socket) {
  eddy_bytes protocol = {0};
  int status = check_answer(offer, answer, &protocol);
  status =
      status
          ?: eddy__websocket_new(options ?: &(eddy_websocket_options){0}, true, protocol, socket);
  if (status < 0) {
    eddy_stream_reset(stream);
    return status;
  }
  /* The socket closes it from now on, also if its domain fails. */
  eddy_resource_forget(eddy_value_resource(eddy_stream_value(stream)));
  eddy__websocket_start(*socket, stream);
  return 0;
}

/* The inside of the HTTP client. driver.c runs libcurl on the loop, response.c explains the states
 * of a transfer, and request.c sets one up and follows its redirects. */
#ifndef EDDY_FETCH_TRANSFER_H
#define EDDY_FETCH_TRANSFER_H

#include "decode.h"

#include <assert.h>
#include <curl/curl.h>
#include <eddy/fetch.h>
#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/transport.h>
#include <eddy/task.h>

typedef struct driver driver;

struct eddy_response {
  eddy_resource resource; /* first, for eddy_resource_value() */
  driver *driver;
  CURL *easy;
  struct curl_slist *request_headers;
  CURLU *url;
  bool redirected;
  bool repeatable;     /* sending the request twice does no more than sending it once */
  bool sent;           /* libcurl has begun to send it */
  int socket_failure;  /* the errno of the last try to make one, or 0 */
  bool running;        /* libcurl has the transfer */
  eddy_link link;      /* in the driver's list meanwhile */
  eddy_link wake_link; /* in the driver's list while its waiters are to be woken */
  eddy_error *error;
  char error_text[CURL_ERROR_SIZE];

  eddy_http_parser *parser;
  const eddy_http_message *head; /* NULL until the final one has come */
  size_t header_bytes;
  eddy_op *head_waiter;

  eddy_stream *body; /* once closed, it is retired after the response and so outlasts it */
  char *received;    /* from `start` to `end` is unread */
  size_t start, end, capacity;
  bool ended; /* all that it owned is freed */
  bool keep_encoding;
  decoder *decoder; /* made by the first read, so that a body which nobody reads cannot fail */
  int paused;       /* CURLPAUSE_ bits */

  eddy_stream *upload;
  int64_t upload_left; /* negative if its size is unknown */
  bool upload_waiting; /* its callback is to come, so the response must stay */
};

/* driver.c */

/* Hands the transfer to the loop's libcurl, or takes it back if it is still running. */
int eddy__transfer_start(eddy_response *response);
void eddy__transfer_stop(eddy_response *response);

/* Has the driver call eddy__response_wake() once libcurl has returned. */
void eddy__transfer_wake_later(eddy_response *response);

/* response.c */

/* Makes a response with its libcurl callbacks set. Takes over `upload`, even on failure. */
int eddy__response_new(eddy_stream *upload, eddy_response **response);

/* Runs the transfer, afresh, until the head of its response has come. */
int eddy__response_await_head(eddy_response *response);

/* Records how libcurl ended the transfer, unless it has already failed. */
void eddy__response_finish(eddy_response *response, CURLcode outcome);

/* Ends a running transfer for a failure that libcurl knows nothing of. */
void eddy__response_abort(eddy_response *response, int code);

/* Wakes whoever waits for the head or for the body. */
void eddy__response_wake(eddy_response *response);

#endif

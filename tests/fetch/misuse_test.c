/* Mistakes with an HTTP server, its requests, and a fetched response. */
#include "../web/site.h"

#include <eddy/fetch.h>

#define ENDED "used after its handler ended"

static eddy_http_request *kept;

static int use_the_last_request(eddy_http_request *request, void *data) {
  if (kept)
    assert_mistake(eddy_http_respond(kept, 200, "stale", 5), ENDED);
  kept = request;
  return eddy_http_respond(request, 200, "own|", 4);
}

TASK_TEST(a_request_that_is_kept_answers_no_other) {
  site web;
  kept = NULL;
  open_site(&web, (eddy_http_options){0}, use_the_last_request);
  const char *answers = read_rest(visit(&web, "GET / HTTP/1.1\r\nHost: h\r\n\r\n"
                                              "GET / HTTP/1.0\r\n\r\n"));
  assert_non_null(strstr(strstr(answers, "own|") + 1, "own|"));
  close_site(&web);

  assert_mistake(eddy_http_write(kept, "x", 1), ENDED);
  assert_mistake(eddy_http_read(kept, &(char){0}, 1), ENDED);
  assert_complains(eddy_http_header(kept, "Host"), ENDED);
  assert_complains(eddy_http_server_free(web.server), "is closed twice");
  assert_complains(eddy_http_server_stop(web.server, 0), "is used after it was closed");
  assert_mistake(eddy_http_server_run(web.server), "HTTP server");
  return 0;
}

static int close_upgraded(eddy_http_request *request, void *data) {
  eddy_stream *stream;
  EDDY_TRY(eddy_http_upgrade(request, "chat", &stream));
  assert_complains(eddy_close(stream), "only borrowed from eddy_http_upgrade()");
  return eddy_write(stream, "still open", 10);
}

TASK_TEST(an_upgraded_connection_is_borrowed) {
  site web;
  open_site(&web, (eddy_http_options){0}, close_upgraded);
  eddy_stream *client =
      visit(&web, "GET / HTTP/1.1\r\nHost: h\r\nConnection: Upgrade\r\nUpgrade: chat\r\n\r\n");
  assert_non_null(strstr(read_rest(client), "still open"));
  close_site(&web);
  return 0;
}

TASK_TEST(a_response_is_closed_once_and_not_by_its_body) {
  site web;
  char url[128];
  eddy_response *response;
  eddy_bytes body;
  kept = NULL;
  open_site(&web, (eddy_http_options){0}, use_the_last_request);
  snprintf(url, sizeof url, "http://%.64s/", web.address.text);
  assert_ok(eddy_fetch(url, NULL, &response));
  assert_complains(eddy_close(eddy_response_body(response)), "only borrowed");
  assert_ok(eddy_response_read(response, 100, &body));
  assert_int_equal(body.size, 4);

  eddy_response_close(response);
  assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_complains(eddy_response_close(response), "is closed twice");
  assert_complains(eddy_response_header(response, "Date"), "is used after it was closed");
  assert_mistake(eddy_response_read(response, 100, &body), "is used after it was closed");
  assert_mistake(eddy_read(eddy_response_body(response), url, 1), "is used after it was closed");
  close_site(&web);
  return 0;
}

TASK_TEST(a_response_and_a_server_can_be_closed_by_their_variables) {
  site web;
  char url[128];
  eddy_response *closed;
  kept = NULL;
  open_site(&web, (eddy_http_options){0}, use_the_last_request);
  snprintf(url, sizeof url, "http://%.64s/", web.address.text);
  {
    EDDY_AUTO eddy_http_server *server = web.server;
    EDDY_AUTO eddy_response *response = NULL;
    assert_ok(eddy_fetch(url, NULL, &response));
    closed = response;
  }
  assert_complains(eddy_response_header(closed, "Date"), "is used after it was closed");
  return eddy_task_join(web.task);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_request_that_is_kept_answers_no_other),
      cmocka_unit_test(an_upgraded_connection_is_borrowed),
      cmocka_unit_test(a_response_is_closed_once_and_not_by_its_body),
      cmocka_unit_test(a_response_and_a_server_can_be_closed_by_their_variables),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

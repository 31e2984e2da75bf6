/* Which route a request reaches, and what it is told. */
#include "site.h"

#include <eddy/routes.h>
#include <sys/param.h>

static eddy_router *router;
static site web;

static int route(eddy_http_request *request, void *data) {
  return eddy_http_route(request, router);
}

static void open_routes(const eddy_route *routes) {
  assert_ok(eddy_router_new(routes, &router));
  open_site(&web, (eddy_http_options){0}, route);
}

static int close_routes(void) {
  close_site(&web);
  eddy_router_free(router);
  return web.last_failure;
}

#define OPEN(...) open_routes((const eddy_route[]){__VA_ARGS__, {0}})

/* Lends the status, then any Allow header in brackets, then the body. */
static const char *ask(const char *line) {
  static char text[1024];
  snprintf(text, sizeof text, "%s HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n", line);
  const char *answer = read_rest(visit(&web, text)), *allow = strstr(answer, "|Allow: ");
  int size = sprintf(text, "%.4s", answer + strlen("HTTP/1.1 "));
  if (allow)
    size += sprintf(text + size, "[%.*s] ", (int)strcspn(allow + 8, "|"), allow + 8);
  sprintf(text + size, "%s", strstr(answer, "||") + 2);
  return text;
}

#define assert_answer(line, expected) assert_string_equal(ask(line), expected)
#define NOT_FOUND "404 Not Found\n"
#define ALLOW(methods) "405 [" methods "] Method Not Allowed\n"

static int tell(eddy_http_request *request, void *label) {
  static const char *const names[] = {"a", "b", "*"};
  char text[512];
  int size = sprintf(text, "%s", (const char *)label);
  for (size_t i = 0; i < COUNT(names); i++)
    if (eddy_http_parameter(request, names[i]))
      size += sprintf(text + size, " %s=%s", names[i], eddy_http_parameter(request, names[i]));
  return eddy_http_respond(request, 200, text, size);
}

static int pass(eddy_http_request *request, void *data) { return eddy_http_next(request); }

static int deny(eddy_http_request *request, void *data) {
  return eddy_http_respond(request, 401, "", 0);
}

TASK_TEST(the_first_route_that_matches_runs) {
  OPEN({"GET /", tell, "root"}, {"GET /users/me", tell, "me"}, {"GET /users/:a", tell, "user"},
       {"GET /users/late", tell, "late"}, {"PUT  /users/:a/posts/:b", tell, "post"},
       {"GET /folder/", tell, "folder"}, {"/any", tell, "any"}, {"GET /static/*", tell, "file"},
       {"GET /caf\xc3\xa9/a%20b/%3Aa/%2A", tell, "escaped"});
  assert_answer("GET /", "200 root");
  assert_answer("GET http://a?x", "200 root");
  assert_answer("GET /users/me?a=1", "200 me");
  assert_answer("GET /%75sers/m%65", "200 me");
  assert_answer("GET /users/late", "200 user a=late");
  assert_answer("HEAD /users/x", "200 ");
  assert_answer("PUT /users/1/posts/2", "200 post a=1 b=2");
  assert_answer("GET /folder/", "200 folder");
  assert_answer("DELETE /any", "200 any");
  assert_answer("GET /static", "200 file *=");
  assert_answer("GET /static/", "200 file *=");
  assert_answer("GET /static/a%20b/c/", "200 file *=a b/c/");
  assert_answer("GET /caf%C3%a9/a%20b/:a/*", "200 escaped");
  static const char *const missing[] = {"GET /folder",   "GET /users/",    "GET /users",
                                        "GET /users/x/", "GET /Users/me",  "GET /statics",
                                        "GET /any/",     "GET /users%2Fme"};
  for (size_t i = 0; i < COUNT(missing); i++)
    assert_answer(missing[i], NOT_FOUND);
  return close_routes();
}

TASK_TEST(parameters_are_decoded_once_and_only_they_gain_slashes) {
  OPEN({"GET /one/:a", tell, "one"}, {"GET /rest/*", tell, "rest"});
  assert_answer("GET /one/J%C3%BCrgen+K%3F%22", "200 one a=J\xc3\xbcrgen+K?\"");
  assert_answer("GET /one/%2541%252F", "200 one a=%41%2F");
  assert_answer("GET /one/a%2fb%2F%2F", "200 one a=a/b//");
  assert_answer("GET /one/...", "200 one a=...");
  assert_answer("GET /rest/a%2fb/.c", "200 rest *=a%2Fb/.c");
  return close_routes();
}

TASK_TEST(a_path_with_no_one_meaning_is_refused_with_the_cause) {
  static const char *const cases[][2] = {
      {"/a%00b", "has a NUL"},
      {"/a%", "has a % that starts no escape"},
      {"/a%4/1", "has a % that starts no escape"},
      {"/%zz", "has a % that starts no escape"},
      {"/%FF", "is not UTF-8"},
      {"/%C3/%A9", "is not UTF-8"},
      {"/%C0%AF", "is not UTF-8"},
      {"/%ED%A0%80", "is not UTF-8"},
      {"//a", "has an empty segment"},
      {"/a//", "has an empty segment"},
      {"/a/.", "has a . or .. segment"},
      {"/%2e%2E/a", "has a . or .. segment"},
      {"/..%2Fa", "has a . or .. segment"},
      {"/a%2F..", "has a . or .. segment"},
      {"*", "does not start with a slash"},
  };
  OPEN({"/*", tell, "reached"});
  for (size_t i = 0; i < COUNT(cases); i++) {
    char line[64], expected[128];
    sprintf(line, "OPTIONS %s", cases[i][0]);
    sprintf(expected, "400 Bad Request: the path %s\n", cases[i][1]);
    assert_answer(line, expected);
  }
  return close_routes();
}

#define ENDPOINTS                                                                                  \
  {"GET /admin/users", tell, "list"}, {"POST /admin/users", tell, "add"},                          \
      {"GET /admin/:a", tell, "page"}, {"DELETE /things/:a", tell, "delete"},                      \
      {"GET /static/*", tell, "file"}, {                                                           \
    "/any", tell, "any"                                                                            \
  }

TASK_TEST(a_405_lists_each_method_once) {
  OPEN(ENDPOINTS);
  assert_answer("PUT /admin/users", ALLOW("GET, HEAD, POST"));
  assert_answer("GET /things/1", ALLOW("DELETE"));
  assert_answer("POST /static/a/b", ALLOW("GET, HEAD"));
  assert_answer("PUT /nothing", NOT_FOUND);
  return close_routes();
}

TASK_TEST(a_wrapper_changes_no_answer) {
  static const char *const methods[] = {"GET", "HEAD", "POST", "DELETE", "PUT"};
  static const char *const paths[] = {"/",         "/admin",   "/admin/users", "/admin/x/y",
                                      "/things/1", "/things/", "/static/x",    "/any"};
  static const char *const wrappers[] = {"/*",           "/admin/*",      "GET /*",     "PUT /*",
                                         "GET /admin/*", "POST /admin/*", "GET /:b/:a", "/:a"};
  static char plain[COUNT(methods) * COUNT(paths)][64];
  for (size_t wrapper = 0; wrapper <= COUNT(wrappers); wrapper++) {
    OPEN({wrapper ? wrappers[wrapper - 1] : "/unused", pass}, ENDPOINTS);
    for (size_t i = 0; i < COUNT(plain); i++) {
      char line[64];
      sprintf(line, "%s %s", methods[i / COUNT(paths)], paths[i % COUNT(paths)]);
      if (wrapper)
        assert_answer(line, plain[i]);
      else
        snprintf(plain[i], sizeof plain[i], "%.63s", ask(line));
    }
    EDDY_TRY(close_routes());
  }
  return 0;
}

/* Reads the wildcard as a file system would, and fails if that is inside the guarded folder. */
static int open_file(eddy_http_request *request, void *data) {
  char path[256], *rest = path;
  const char *folders[32];
  int depth = 0;
  snprintf(path, sizeof path, "%s", eddy_http_parameter(request, "*"));
  for (const char *name; (name = strsep(&rest, "/")) && depth >= 0;)
    if (strcmp(name, "..") == 0)
      depth--;
    else if (*name && strcmp(name, ".") != 0)
      folders[depth++] = name;
  if (depth < 0 || (depth > 0 && strcmp(folders[0], "admin") == 0))
    return eddy_fail(-EACCES, "%s got past the guard", eddy_http_path(request));
  return eddy_http_respond(request, 200, "", 0);
}

TASK_TEST(no_spelling_avoids_a_wrapper) {
  static const char *const starts[] = {"GET /", "HEAD /", "GET http://a/", "GET http://u@a:1/"};
  static const char *const pieces[] = {"admin", "admin", "%61dmin", "x",  "/",   "/",     "/",
                                       "%2F",   "%2f",   ".",       "..", "%2E", "%252F", "%00"};
  OPEN({"GET /admin/*", deny}, {"GET /*", open_file});
  assert_answer("GET /admin", "401 ");
  assert_answer("HEAD /admin/", "401 ");
  assert_answer("GET http://a/%61dmin/x", "401 ");
  uint64_t seed = 1;
  int served = 0, denied = 0;
  for (int i = 0; i < 600; i++) {
    char line[128], *end = stpcpy(line, starts[random_below(&seed, COUNT(starts))]);
    for (unsigned left = 1 + random_below(&seed, 5); left > 0; left--)
      end = stpcpy(end, pieces[random_below(&seed, COUNT(pieces))]);
    const char *answer = ask(line);
    served += strcmp(answer, "200 ") == 0;
    denied += strcmp(answer, "401 ") == 0;
  }
  assert_true(served > 50 && denied > 20);
  return close_routes();
}

static int retry(eddy_http_request *request, void *data) {
  assert_int_equal(eddy_http_next(request), -EACCES);
  assert_int_equal(eddy_http_next(request), -EALREADY);
  return eddy_http_respond(request, 403, "", 0);
}

static int fail_to_log_in(eddy_http_request *request, void *data) { return -EACCES; }

TASK_TEST(a_second_next_does_not_skip_the_route_that_failed) {
  OPEN({"/*", retry}, {"/*", fail_to_log_in}, {"/secret", tell, "secret"});
  assert_answer("GET /secret", "403 ");
  return close_routes();
}

static int tell_when_resumed(void *request) {
  EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  return tell(request, "later");
}

static int tell_later(eddy_http_request *request, void *data) {
  return (int)MIN(eddy_spawn(NULL, tell_when_resumed, request), 0);
}

TASK_TEST(parameters_are_the_last_routes_and_outlast_its_handler) {
  eddy_router *inner;
  assert_ok(eddy_router_new((eddy_route[]){{"GET /inner/:b", tell, "inner"}, {0}}, &inner));
  OPEN({"/:a/*", pass}, {"/later/:b", tell_later}, {"/inner/*", eddy_http_route, inner});
  assert_answer("GET /later/1", "200 later b=1");
  assert_answer("GET /inner/2", "200 inner b=2");
  assert_answer("PUT /inner/2", ALLOW("GET, HEAD"));
  eddy_router_free(inner);
  return close_routes();
}

static int without_router(eddy_http_request *request, void *data) {
  assert_null(eddy_http_parameter(request, "*"));
  assert_int_equal(eddy_http_next(request), -EINVAL);
  const char *path = eddy_http_decoded_path(request) ?: "none";
  return eddy_http_respond(request, 200, path, strlen(path));
}

TASK_TEST(a_path_is_decoded_without_a_router) {
  open_site(&web, (eddy_http_options){0}, without_router);
  assert_answer("GET /a%20b/c%2fd+?e", "200 /a b/c%2Fd+");
  assert_answer("GET /a/../b", "200 none");
  close_site(&web);
  return web.last_failure;
}

static int wait_for_ever(eddy_http_request *request, void *status) {
  EDDY_TRY(eddy_http_begin(request, 200, EDDY_HTTP_UNKNOWN_LENGTH));
  return *(int *)status = eddy_sleep(EDDY_SECONDS(1000));
}

TASK_TEST(a_route_can_ask_to_be_cancelled_when_its_client_goes) {
  int status = 0;
  OPEN({"/", wait_for_ever, &status, .cancel_on_disconnect = true});
  eddy_stream *client = visit(&web, "GET / HTTP/1.1\r\nHost: a\r\n\r\n");
  assert_ok(eddy_peek(client, 1, NULL));
  eddy_stream_reset(client);
  while (status == 0)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_int_equal(status, -ECANCELED);
  return close_routes();
}

static void bad_patterns_are_named(void **state) {
  static const char *const patterns[] = {
      "",         "users",       "get /a",  "GET",    "GET a",  " /a",      "GET /a ",
      "/a//b",    "/a/../b",     "/a/%2e",  "/100%",  "/%00",   "/caf\xe9", "/*/a",
      "/a*",      "/*.css",      "/a?b=:c", "/a#b",   "/{a}",   "/:",       "/:a.json",
      "/:a/b/:a", "GET,POST /a", "/:a?b",   "/*rest", "GET\t/a"};
  for (size_t i = 0; i < COUNT(patterns); i++) {
    char quoted[64];
    sprintf(quoted, "\"%s\"", patterns[i]);
    int status = eddy_router_new((eddy_route[]){{"/", tell}, {patterns[i], tell}, {0}}, &router);
    assert_int_equal(status, -EINVAL);
    eddy_error *error = eddy_error_take(status);
    assert_non_null(strstr(eddy_error_message(error), quoted));
    eddy_error_release(error);
  }
  assert_int_equal(eddy_router_new((eddy_route[]){{"/"}, {0}}, &router), -EINVAL);
  assert_int_equal(eddy_router_new((eddy_route[]){{NULL, tell}, {0}}, &router), -EINVAL);
  eddy_error_release(eddy_error_swap(NULL));
}

static int set_cookies(eddy_http_request *request, void *data) {
  static const struct {
    const char *name, *value;
    eddy_cookie_options options;
    int status;
  } cases[] = {
      {"id", "a b;\r\n\"%\xc3\xa9+="},
      {"gone", NULL, {.path = "/a"}},
      {"wide",
       "1",
       {EDDY_MS(1500), "/b", "a.test", EDDY_SAME_SITE_STRICT, .allow_scripts = true,
        .allow_plain_http = true}},
      {"a=b", "", {0}, -EINVAL},
      {"", "", {0}, -EINVAL},
      {"a", "\xff", {0}, -EILSEQ},
      {"a", "", {.path = "/; Domain=b"}, -EINVAL},
      {"a", "", {.path = "b"}, -EINVAL},
      {"a", "", {.domain = "b\r\nX: y"}, -EINVAL},
      {"a", "", {.max_age = -1}, -EINVAL},
      {"a", "", {.same_site = EDDY_SAME_SITE_NONE, .allow_plain_http = true}, -EINVAL},
      {"__Secure-a", "", {.allow_plain_http = true}, -EINVAL},
      {"__Host-a", "", {.path = "/b"}, -EINVAL},
  };
  for (size_t i = 0; i < COUNT(cases); i++)
    assert_int_equal(
        eddy_http_set_cookie(request, cases[i].name, cases[i].value, &cases[i].options),
        cases[i].status);
  char spaces[4096 / 3 + 2] = "";
  memset(spaces, ' ', sizeof spaces - 1);
  assert_int_equal(eddy_http_set_cookie(request, "a", spaces, NULL), -EMSGSIZE);
  return eddy_http_respond(request, 204, "", 0);
}

TASK_TEST(cookies_are_safe_by_default_and_their_text_stays_text) {
  OPEN({"/", set_cookies});
  assert_string_equal(
      read_rest(visit(&web, "GET / HTTP/1.0\r\n\r\n")),
      "HTTP/1.1 204 No Content|"
      "Set-Cookie: id=a%20b%3B%0D%0A%22%25%C3%A9+=; Path=/; SameSite=Lax; HttpOnly; Secure|"
      "Set-Cookie: gone=; Path=/a; Max-Age=0; SameSite=Lax; HttpOnly; Secure|"
      "Set-Cookie: wide=1; Path=/b; Domain=a.test; Max-Age=2; SameSite=Strict|Connection: close||");
  return close_routes();
}

static int tell_escaped(eddy_http_request *request, void *data) {
  const char *escaped = eddy_http_escape(request, eddy_http_parameter(request, "a"));
  return eddy_http_respond(request, 200, escaped, strlen(escaped));
}

TASK_TEST(a_parameter_can_be_put_into_another_url) {
  OPEN({"GET /:a", tell_escaped});
  assert_answer("GET /a%3Fb%2541%2F%23&=+%20Z-._~9", "200 a%3Fb%2541%2F%23%26%3D%2B%20Z-._~9");
  assert_answer("GET /caf\xc3\xa9", "200 caf%C3%A9");
  return close_routes();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_first_route_that_matches_runs),
      cmocka_unit_test(parameters_are_decoded_once_and_only_they_gain_slashes),
      cmocka_unit_test(a_path_with_no_one_meaning_is_refused_with_the_cause),
      cmocka_unit_test(a_405_lists_each_method_once),
      cmocka_unit_test(a_wrapper_changes_no_answer),
      cmocka_unit_test(no_spelling_avoids_a_wrapper),
      cmocka_unit_test(a_second_next_does_not_skip_the_route_that_failed),
      cmocka_unit_test(parameters_are_the_last_routes_and_outlast_its_handler),
      cmocka_unit_test(a_path_is_decoded_without_a_router),
      cmocka_unit_test(a_route_can_ask_to_be_cancelled_when_its_client_goes),
      cmocka_unit_test(a_parameter_can_be_put_into_another_url),
      cmocka_unit_test(bad_patterns_are_named),
      cmocka_unit_test(cookies_are_safe_by_default_and_their_text_stays_text),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

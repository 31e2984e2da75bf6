/* Store locations. The input is tried as a location, and as the password in one. Both kinds of
 * store are mocks, so nothing is opened. */
#include "fuzz.h"
#include "jobs/store/redis.h"

static int open_file(eddy_jobs_store *store, bool must_exist) { return 0; }
static void close_file(eddy_jobs_store *store) {}

static redis_url *url_of(eddy_jobs_store *store) { return &((redis_store *)store)->url; }

static int open_url(eddy_jobs_store *store, bool must_exist) {
  return eddy__redis_parse_url(store, url_of(store));
}

static void close_url(eddy_jobs_store *store) { eddy__redis_free_url(url_of(store)); }

const store_type eddy__sqlite_store = {sizeof(eddy_jobs_store), .open = open_file,
                                       .close = close_file};
const store_type eddy__redis_store = {sizeof(redis_store), .open = open_url, .close = close_url};

static bool equal(const char *first, const char *second) {
  return strcmp(first ?: "", second ?: "") == 0;
}

/* The name leads to the same place, with no secret. */
static void check_name(eddy_jobs_store *store) {
  eddy_jobs_store *again;
  CHECK(!strchr(store->name, '@') && eddy_jobs_open(store->name, NULL, &again) == 0);
  const redis_url *first = url_of(store), *second = url_of(again);
  CHECK(equal(first->hosts, second->hosts) && equal(first->database, second->database));
  CHECK(first->tls == second->tls && !second->password);
  CHECK(first->tls || !(first->ca || first->cert || first->key));
  eddy_jobs_close(again);
}

/* Nodes that are learnt change nothing else about the store. */
static void check_learning(eddy_jobs_store *store) {
  static const char learnt[] = "node.test:1,[::1]:2";
  eddy_jobs_store *again;
  CHECK(eddy__redis_set_location(store, url_of(store), learnt) == 0);
  CHECK(eddy_jobs_open(store->location, NULL, &again) == 0);
  const redis_url *first = url_of(store), *second = url_of(again);
  CHECK(equal(second->learnt, learnt) && equal(store->name, again->name));
  CHECK(equal(first->user, second->user) && equal(first->password, second->password));
  CHECK(equal(first->ca, second->ca) && equal(first->cert, second->cert));
  CHECK(equal(first->key, second->key) && first->log_optional == second->log_optional);
  eddy_jobs_close(again);
}

static void check_location(const char *location) {
  eddy_jobs_store *store;
  int result = eddy_jobs_open(location, NULL, &store);
  if (result < 0) {
    CHECK(result == -EINVAL && is_explained(result));
    return;
  }
  if (store->type == &eddy__redis_store) {
    check_name(store);
    check_learning(store);
  } else {
    const char *scheme_end = strstr(location, "://");
    CHECK(!scheme_end || strchr(location, '/') < scheme_end || strchr(location, ':') < scheme_end);
  }
  eddy_jobs_close(store);
}

static void check_password(const char *written, const char *meant) {
  BUFFER(location);
  append_format(&location, "redis://someone:%s@127.0.0.1:7/3", written);
  eddy_jobs_store *store;
  CHECK(eddy_jobs_open(location.data, NULL, &store) == 0);
  CHECK(equal(store->name, "redis://127.0.0.1:7/3") && equal(url_of(store)->user, "someone"));
  CHECK(!meant || equal(url_of(store)->password, meant));
  eddy_jobs_close(store);
}

static int check(void *data) {
  const eddy_bytes *input = data;
  BUFFER(text);
  BUFFER(encoded);
  append(&text, input->data, input->size);
  for (const char *byte = text.data; *byte; byte++)
    append(&encoded,
           (char[]){'%', "0123456789abcdef"[*byte >> 4 & 15], "0123456789ABCDEF"[*byte & 15]}, 3);
  check_location(text.data);
  check_password(text.data, strchr(text.data, '%') ? NULL : text.data);
  check_password(contents(encoded).data, text.data);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  return run_input(data, size, true, check);
}

/* Downloads URLs, eight at a time, into the files download-1, download-2 and so on. The first
 * failure stops them all, and no partial file is left. Usage: download URL... */
#include <eddy/eddy.h>
#include <eddy/fetch.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct {
  const char *url;
  char name[32];
} download;

static int copy_body(eddy_response *response, eddy_file *file) {
  char buffer[32 * 1024];
  ssize_t count;
  while ((count = eddy_read(eddy_response_body(response), buffer, sizeof buffer)) > 0)
    EDDY_TRY(eddy_file_write(file, buffer, count, EDDY_FILE_CURSOR));
  return (int)count;
}

static int save(eddy_response *response, const char *name) {
  if (eddy_response_status(response) != 200)
    return eddy_fail(-EPROTO, "the server answered %d", eddy_response_status(response));
  eddy_file *file;
  EDDY_TRY(eddy_file_open(name, O_WRONLY | O_CREAT | O_EXCL, 0666, &file));
  int copied = copy_body(response, file), closed = eddy_file_close(file);
  if (copied < 0 || closed < 0)
    unlink(name);
  return copied ?: closed;
}

static int fetch_to_file(void *data) {
  const download *item = data;
  EDDY_AUTO eddy_response *response = NULL;
  int status = eddy_fetch(item->url, NULL, &response) ?: save(response, item->name);
  if (status == 0)
    printf("%s %s\n", item->name, item->url);
  return eddy_wrap(status, "cannot download %s", item->url);
}

static int app(void *data) {
  char **argv = data;
  EDDY_SCOPE(scope, .limit = 8);
  for (int i = 1; argv[i]; i++) {
    download item = {.url = argv[i]};
    snprintf(item.name, sizeof item.name, "download-%d", i);
    EDDY_TRY(eddy_spawn_copy(scope, fetch_to_file, &item)); /* waits at the limit */
  }
  return eddy_scope_join(scope);
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: %s URL...\n", argv[0]);
    return 2;
  }
  return eddy_main(app, argv);
}

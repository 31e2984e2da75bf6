/* A plug-in fails in a timer, long after it was started. Its domain stops the rest of its work,
 * closes the file that it left open, and tells one handler. The host carries on. */
#include <eddy/eddy.h>
#include <fcntl.h>

static int heartbeat(void *data) {
  int status;
  while ((status = eddy_sleep(EDDY_MS(10))) == 0)
    continue;
  puts("plug-in: heartbeat stopped");
  return status;
}

static int parse_settings(void *data) { return eddy_fail(-EINVAL, "line %d has no value", 3); }

static int plug_in(void *data) {
  eddy_file *log;
  EDDY_TRY(eddy_file_open("/dev/null", O_WRONLY, 0, &log)); /* never closed by the plug-in */
  EDDY_TRY(eddy_spawn(NULL, heartbeat, NULL));
  EDDY_TRY(eddy_timeout(EDDY_MS(30), parse_settings, NULL));
  return 0;
}

static int on_error(eddy_error *error, void *data) {
  puts("host: the plug-in failed, and has been cleaned up");
  eddy_error_print(error, stdout);
  return 0; /* handled; a negative return would pass it on */
}

static int host(void *data) {
  EDDY_TRY(eddy_domain_start(plug_in, on_error, NULL));
  return 0;
}

int main(void) { return eddy_main(host, NULL); }

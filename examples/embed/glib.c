/* eddy inside GLib's main loop, as in a GTK program: glib FILE...
 * A GLib timer stands for the user, and hands eddy one file at a time to read. */
#include <eddy/eddy.h>
#include <glib-unix.h>

static GMainLoop *main_loop;
static int unfinished, failures;

static int measure(void *path) {
  eddy_contents *contents;
  int status = eddy_read_file(path, &contents);
  if (status < 0) {
    g_printerr("%s: %s\n", (char *)path, g_strerror(-status));
    failures++;
  } else {
    g_print("eddy: %s has %zu bytes\n", (char *)path, contents->size);
    free(contents);
  }
  if (--unfinished == 0)
    g_main_loop_quit(main_loop);
  return 0;
}

/* Starting work is enough: eddy's descriptor tells GLib about it. */
static gboolean on_click(void *data) {
  char ***paths = data;
  g_print("GLib: open %s\n", **paths);
  if (eddy_task_start(NULL, measure, **paths, NULL, NULL) < 0)
    g_error("cannot start a task");
  return *++*paths ? G_SOURCE_CONTINUE : G_SOURCE_REMOVE;
}

/* If the budget runs out, the descriptor stays readable, and GLib's other sources get a turn. */
static gboolean on_work(int fd, GIOCondition condition, void *loop) {
  if (eddy_loop_run_for(loop, EDDY_MS(2)) < 0)
    failures++;
  return G_SOURCE_CONTINUE;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    g_printerr("usage: %s FILE...\n", argv[0]);
    return 2;
  }
  eddy_loop *loop = NULL;
  int fd = eddy_loop_new(NULL, &loop) ?: eddy_loop_descriptor(loop);
  if (fd < 0)
    g_error("cannot start eddy: %s", g_strerror(-fd));
  main_loop = g_main_loop_new(NULL, FALSE);
  guint source = g_unix_fd_add(fd, G_IO_IN, on_work, loop);

  char **paths = argv + 1;
  unfinished = argc - 1;
  g_timeout_add(100, on_click, &paths);
  g_main_loop_run(main_loop);

  g_source_remove(source);
  g_main_loop_unref(main_loop);
  return eddy_loop_free(loop) < 0 || failures > 0;
}

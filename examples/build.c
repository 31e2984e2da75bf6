/* A build with shared dependencies: two steps at a time, and each target only once. */
#include <eddy/eddy.h>
#include <string.h>

static const struct target {
  const char *name;
  int milliseconds;
  const char *needs[4];
} targets[] = {
    {"all", 0, {"server", "client"}},
    {"server", 20, {"net.o", "store.o"}},
    {"client", 10, {"net.o", "screen.o"}},
    {"net.o", 30, {"config.h"}},
    {"store.o", 20, {"config.h"}},
    {"screen.o", 10, {"config.h"}},
    {"config.h", 10, {NULL}},
};

static const struct target *find_target(const char *name) {
  for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
    if (strcmp(targets[i].name, name) == 0)
      return &targets[i];
  return NULL;
}

static int build(const eddy_queue_entry *entry, eddy_value *result, void *data) {
  const struct target *target = find_target(entry->key.data);
  if (!target)
    return eddy_fail(-ENOENT, "no rule to build %s", entry->key.data);

  /* Ask for everything first, so that it builds side by side. Waiting frees this step's slot. */
  for (const char *const *need = target->needs; *need; need++)
    EDDY_TRY(eddy_queue_push(entry->queue, eddy_key_text(*need), NULL));
  for (const char *const *need = target->needs; *need; need++)
    EDDY_TRY(eddy_queue_wait(entry->queue, eddy_key_text(*need), NULL));

  EDDY_TRY(eddy_sleep(EDDY_MS(target->milliseconds))); /* stands for the compiler */
  printf("built %s\n", target->name);
  return 0;
}

static int app(void *goal) {
  EDDY_AUTO eddy_queue *queue = NULL;
  EDDY_TRY(eddy_queue_new(&(eddy_queue_options){.task = build, .limit = 2}, &queue));
  return eddy_queue_add(queue, eddy_key_text(goal), NULL, NULL);
}

int main(int argc, char **argv) { return eddy_main(app, argc > 1 ? argv[1] : "all"); }

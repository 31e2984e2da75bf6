/* A C program that loads C++ after libeddy, and runs tasks again once it has unloaded that. */
#include <dlfcn.h>
#include <eddy/eddy.h>

static int yield(void *data) { return eddy_yield(); }

int main(int argc, char **argv) {
  void *plugin = eddy_main(yield, NULL) == 0 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!plugin)
    return 2;
  int (*run_checks)(void) = (int (*)(void))dlsym(plugin, "run_checks");
  return run_checks() || dlclose(plugin) || eddy_main(yield, NULL);
}

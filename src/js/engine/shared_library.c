#include "shared_library.h"

#include <dlfcn.h>
#include <eddy/error.h>
#include <pthread.h>
#include <string.h>

static int fill(const char *file, const char *symbols, void **table) {
  void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    return eddy_fail(-ELIBACC, "%s", dlerror());
  for (const char *symbol = symbols; *symbol; symbol += strlen(symbol) + 1) {
    *table = dlsym(library, symbol);
    if (!*table++)
      return eddy_fail(-ELIBACC, "%s", dlerror());
  }
  return 0;
}

int eddy__js_load_library(const char *file, const char *symbols, void *table, bool *loaded) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (__atomic_load_n(loaded, __ATOMIC_ACQUIRE))
    return 0;
  pthread_mutex_lock(&lock);
  int result = *loaded ? 0 : fill(file, symbols, table);
  __atomic_store_n(loaded, result == 0, __ATOMIC_RELEASE);
  pthread_mutex_unlock(&lock);
  return result;
}

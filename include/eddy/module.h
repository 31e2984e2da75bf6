/* Module tables: a shared library's functions, loaded on first use. Part of libeddy-js.
 *
 * Merely mapping OpenSSL or libcurl takes longer than starting a script. So the eddy command and
 * the JavaScript host link to neither, nor to the eddy libraries that do:
 *
 *     #define ZLIB_FUNCTIONS(X) X(deflate) X(inflate)
 *     EDDY_MODULE(zlib, "libz.so.1", ZLIB_FUNCTIONS)
 *
 *     EDDY_TRY(zlib_load());
 *     zlib.deflate(&stream, Z_FINISH);
 */
#ifndef EDDY_MODULE_H
#define EDDY_MODULE_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

/* The file name of one of eddy's own libraries: "web", "fetch" or "jobs". */
#define EDDY_LIBRARY(name) "libeddy-" name ".so.1"

/* Defines, for this source file, the table `name` with a pointer for each function that
 * `FUNCTIONS` lists, and `int name_load(void)`, which fills it as eddy_module_load() does. */
#define EDDY_MODULE(name, file, FUNCTIONS)                                                         \
  static struct { FUNCTIONS(EDDY_MODULE_POINTER) } name;                                           \
  static int name##_load(void) {                                                                   \
    static bool loaded;                                                                            \
    return eddy_module_load(file, FUNCTIONS(EDDY_MODULE_SYMBOL), &(name), &loaded);                \
  }
#ifdef __cplusplus
#define EDDY_MODULE_POINTER(function) decltype(&::function) function;
#else
#define EDDY_MODULE_POINTER(function) __typeof__(function) *(function);
#endif
#define EDDY_MODULE_SYMBOL(function) EDDY_QUOTE(function) "\0"

/* Unless `*loaded` is set, loads `file` for good and stores in `table` the address of each of
 * `symbols`, a run of strings that ends with an empty one. Fails with -ELIBACC, and the loader's
 * message, if the file or a symbol is missing. Any thread. */
int eddy_module_load(const char *file, const char *symbols, void *table, bool *loaded);

EDDY_END_DECLS

#endif

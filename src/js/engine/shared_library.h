/* A table of a shared library's functions, which is loaded on first use.
 *
 * Merely mapping OpenSSL takes longer than starting a script. So the JavaScript host does not link
 * to it, nor to the eddy libraries that do:
 *
 *     #define ZLIB_FUNCTIONS(X) X(deflate) X(inflate)
 *     SHARED_LIBRARY(zlib, "libz.so.1", ZLIB_FUNCTIONS)
 *
 *     EDDY_TRY(zlib_load());
 *     zlib.deflate(&stream, Z_FINISH);
 */
#ifndef EDDY_JS_SHARED_LIBRARY_H
#define EDDY_JS_SHARED_LIBRARY_H

#include <eddy/base.h>

/* The file name of one of eddy's own libraries: "web", "fetch" or "jobs". */
#define EDDY_LIBRARY(name) "libeddy-" name ".so.1"

/* Defines, for this source file, the table `name` with a pointer for each function that
 * `FUNCTIONS` lists, and `int name_load(void)`, which fills it as eddy__js_load_library() does. */
#define SHARED_LIBRARY(name, file, FUNCTIONS)                                                      \
  static struct { FUNCTIONS(SHARED_LIBRARY_POINTER) } name;                                        \
  static int name##_load(void) {                                                                   \
    static bool loaded;                                                                            \
    return eddy__js_load_library(file, FUNCTIONS(SHARED_LIBRARY_SYMBOL), &(name), &loaded);        \
  }
#define SHARED_LIBRARY_POINTER(function) __typeof__(function) *(function);
#define SHARED_LIBRARY_SYMBOL(function) EDDY_QUOTE(function) "\0"

/* Unless `*loaded` is set, loads `file` for good and stores in `table` the address of each of
 * `symbols`, a run of strings that ends with an empty one. Fails with -ELIBACC, and the loader's
 * message, if the file or a symbol is missing. Any thread. */
int eddy__js_load_library(const char *file, const char *symbols, void *table, bool *loaded);

#endif

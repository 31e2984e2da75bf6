/* Shared by the files of binding:fs. */
#ifndef EDDY_JS_FS_H
#define EDDY_JS_FS_H

#include "binding.h"

#include <eddy/fs_request.h>

/* Converts what a request yielded. `alternate` asks for numbers as BigInts, names as Buffers, and
 * contents as UTF-8 text. */
typedef JSValue fs_converter(JSContext *ctx, eddy_value *result, bool alternate);

fs_converter eddy__js_fs_number, eddy__js_fs_name, eddy__js_fs_contents, eddy__js_fs_info,
    eddy__js_fs_volume, eddy__js_fs_entries;

/* Makes one block, to free with js_free(), to stand for a request's buffers. Unless the request
 * reads, the block has their bytes. */
bool eddy__js_fs_stage(JSContext *ctx, const eddy_fs_request *request, struct iovec *copy);

/* Puts what was read into a view, from `skip` on, or into an array of views. */
void eddy__js_fs_unstage(JSContext *ctx, JSValueConst views, size_t skip, js_bytes read);

/* watch(path) returns a handle whose next(callback) gives [renamed, name as a Buffer]. */
JSCFunction eddy__js_fs_watch;

/* guard(fd) returns an object that closes the descriptor when it is collected, and unguard(object)
 * stops that. */
JSCFunction eddy__js_fs_guard, eddy__js_fs_unguard;

#endif

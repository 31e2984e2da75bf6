/* Sending a file to a socket without copying it. For servers: http_files.h is built on it. */
#ifndef EDDY_LOWLEVEL_SEND_FILE_H
#define EDDY_LOWLEVEL_SEND_FILE_H

#include <eddy/file.h>
#include <eddy/stream.h>

EDDY_BEGIN_DECLS

/* Writes `size` bytes of `file`, from `offset`, and returns the count, which is less only at the
 * file's end. It is a write as stream.h describes them: it keeps its place among the others, and
 * cancelling it after a part has gone out breaks the stream. What has to come from the disk is sent
 * from the pool, and a cancellation waits for the disk. Closing the file waits for the write.
 *
 * The kernel keeps the file's own pages until the peer has them, which may be after this returns.
 * So the peer may see bytes that are overwritten in place meanwhile.
 *
 * Fails with -ENOTSUP, having sent nothing, unless `to` is a plain, non-blocking socket that is not
 * shared, and the kernel can send this kind of file. Also fails with -EINVAL for a negative offset,
 * and as eddy_write() does. A failure to read the file is a failure of the stream. */
ssize_t eddy_send_file(eddy_stream *to, eddy_file *file, int64_t offset, size_t size);
#define eddy_send_file(...) EDDY_SITED(eddy_send_file, __VA_ARGS__)
eddy_id eddy_send_file_cb(eddy_stream *to, eddy_file *file, int64_t offset, size_t size,
                          eddy_callback *callback, void *data);
#define eddy_send_file_cb(...) EDDY_SITED(eddy_send_file_cb, __VA_ARGS__)

EDDY_END_DECLS

#endif

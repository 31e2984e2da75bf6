/* What writing a trace needs. These calls block, since a trace must not add work to the loop that
 * it shows. The writes themselves are eddy_write_blocking(). */
#ifndef EDDY_SYS_TRACES_H
#define EDDY_SYS_TRACES_H

#include "sys.h"

/* Creates or empties the file at `path`, for writing. */
int eddy__sys_trace_open(const char *path, sys_handle *file);

/* Makes the next write begin `size` bytes before the end of the last. Fails for a pipe or the
 * like, even if `size` is 0. */
int eddy__sys_trace_step_back(sys_handle file, size_t size);

/* Returns the number by which a profiler knows this process. */
int eddy__sys_process_id(void);

#endif

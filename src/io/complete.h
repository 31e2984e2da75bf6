/* Ending an operation with what a call returned. */
#ifndef EDDY_IO_COMPLETE_H
#define EDDY_IO_COMPLETE_H

#include <eddy/lowlevel/op.h>

/* Completes `op` with a result, or with a failure and its details. */
static inline void eddy__complete_with_details(eddy_op *op, int64_t result) {
  if (result < 0)
    eddy_op_fail(op, eddy_error_take((int)result));
  else
    eddy_op_complete(op, result);
}

#endif

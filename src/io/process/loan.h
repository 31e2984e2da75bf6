/* Lending a child the descriptors of our streams, with no byte lost or out of order. */
#ifndef EDDY_IO_PROCESS_LOAN_H
#define EDDY_IO_PROCESS_LOAN_H

#include <eddy/process.h>

typedef struct loan loan;

/* Readies the streams of this thread's loop whose descriptors `options` names, and may point
 * `options` at another list of descriptors. Sets `made` if something must be done at the child's
 * end, and otherwise to NULL. Fails with -EBUSY if the child's output would overtake a stream's. */
int eddy__loan_begin(eddy_process_options *options, loan **made);

/* Gives the input that the child has not read back to its stream. NULL is allowed. */
void eddy__loan_end(loan *self);

/* Leaves the feeding to a process of its own, for a child that runs on without us. Then nothing is
 * given back. exit() does this too, for children with `outlive`. NULL is allowed. */
void eddy__loan_hand_over(loan *self);

#endif

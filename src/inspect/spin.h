/* The part of the stall report that finds a task which keeps retrying a cancelled await. */
#ifndef EDDY_INSPECT_SPIN_H
#define EDDY_INSPECT_SPIN_H

#include <eddy/base.h>

/* Starts and stops watching the tasks of this thread's loop. */
void eddy__spin_report_start(eddy_time limit);
void eddy__spin_report_stop(void);

#endif

/* Whose fault a failure is: the rules of libeddy-jobs, for those who write a pool of processes.
 *
 * A handler may pass its attempts on to processes of its own, as `eddy jobs --workers` does. With
 * these functions it judges their trouble as the library judges a worker's. Those that take no
 * attempt work on any thread. */
#ifndef EDDY_LOWLEVEL_JOBS_POOL_H
#define EDDY_LOWLEVEL_JOBS_POOL_H

#include <eddy/jobs.h>
#include <eddy/stream.h>

EDDY_BEGIN_DECLS

/* True if `code` means a lack of processes, threads, descriptors or memory. That is not the job's
 * fault and may well pass, so call eddy_jobs_hand_back() before the attempt ends with it. */
bool eddy_jobs_is_shortage(int code);

/* After this many deaths of a process that held no other job, a job is to blame. */
#define EDDY_JOBS_LONE_DEATHS 3

#define EDDY_JOBS_ALONE (-1)

/* The evidence that a job kills the process that runs it. Start with zeros. */
typedef struct eddy_jobs_suspicion {
  uint32_t deaths;      /* of processes that held the job */
  uint32_t lone_deaths; /* those of them that held no other */
  /* 0 if the job may run anywhere. Otherwise it is a suspect, and this is the most suspects that
   * its next process may hold, itself included; or EDDY_JOBS_ALONE for no other job of any kind. */
  int32_t cohort;
} eddy_jobs_suspicion;

/* Takes one step of the search for a poison job: one that kills its process, and with it the jobs
 * that ran beside it. Call it for each of the `held` jobs of a process that has died. Returns true
 * if the job is to blame, and should fail. Otherwise run it again, as `cohort` allows.
 *
 * One death proves nothing, so it leaves `cohort` at 0. Each further one halves the cohort, until
 * the job runs alone. The other jobs end on the way, which clears them. */
bool eddy_jobs_bisect(eddy_jobs_suspicion *suspicion, size_t held);

/* True if the job is not tried again should this attempt fail. */
bool eddy_jobs_is_last_attempt(const eddy_jobs_attempt *attempt);

/* Returns what the attempt has written so far, which is borrowed until it next writes or ends. */
eddy_bytes eddy_jobs_attempt_output(const eddy_jobs_attempt *attempt);

EDDY_END_DECLS

#endif

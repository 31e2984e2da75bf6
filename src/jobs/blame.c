/* Telling a job's fault from its machine's, and from that of the jobs beside it. */
#include <eddy/lowlevel/jobs_pool.h>
#include <errno.h>
#include <sys/param.h>

bool eddy_jobs_is_shortage(int code) {
  return code == -EAGAIN || code == -EMFILE || code == -ENFILE || code == -ENOMEM ||
         code == -ENOBUFS;
}

bool eddy_jobs_bisect(eddy_jobs_suspicion *suspicion, size_t held) {
  suspicion->deaths++;
  if (held == 1 && ++suspicion->lone_deaths >= EDDY_JOBS_LONE_DEATHS)
    return true;
  if (suspicion->deaths == 1)
    return false;
  /* Ordinary jobs may fill a suspect's process, so its cohort can be less than `held`. */
  int64_t suspects = MIN(suspicion->cohort ? suspicion->cohort : INT32_MAX, (int64_t)held);
  suspicion->cohort = suspects <= 1 ? EDDY_JOBS_ALONE : (int32_t)((suspects + 1) / 2);
  return false;
}

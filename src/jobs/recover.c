/* How the jobs of a dead worker are recovered.
 *
 * A store never does this by itself, and there is no coordinator: the other workers of the
 * queue do it, with the same code on SQLite and on Redis. While a queue has no worker, a dead one's
 * jobs stay marked as running in the store (status.c shows them as waiting), until the next worker
 * starts.
 *
 * Before the death:
 *
 * 1. A worker joins its queue under a random id. The store keeps a record of this lease holder:
 *    when its lease expires, and its machine and process id (lease.c, holder.c).
 * 2. It claims jobs. In one atomic step, each becomes RUNNING and gets the worker's id
 *    (exchange.c). A job has no deadline of its own: the one lease covers all that the worker
 *    holds.
 * 3. Its heartbeat thread renews the lease twice a second. A lease lasts 15 s by default.
 *
 * Nobody is told of the death. Each surviving worker calls eddy__jobs_reap() as it starts, as it
 * ends, and from its heartbeat thread while the queue has running jobs: twice a second, or less
 * often among many workers. It takes the remaining steps:
 *
 * 4. Detect. It reads the holders' records. A holder is dead if it ran on this machine and /proc
 *    shows that its process has gone, which is known at once. A reboot or a new container makes it
 *    another machine, since process ids mean nothing across those. Otherwise it is dead once its
 *    lease has expired by the store's clock. Only a heartbeat thread that has been in touch with
 *    the store for 2 s goes by that second sign: after an outage, the leases of the living have
 *    expired too.
 * 5. Evict (REQUEST_EVICT). The holder is marked as evicted, unless it has renewed since step 4.
 *    From now on the store refuses its renewals, results and claims, so the set of its jobs cannot
 *    grow.
 * 6. List its jobs (REQUEST_HELD): those that are RUNNING with its id.
 * 7. Requeue them (REQUEST_EXCHANGE). Each becomes READY again in its old position, and idle
 *    workers are woken to claim it like any other. Its `deaths` goes up, but it uses up no retry
 *    (policy.c). A job that keeps killing its workers is isolated, and in the end fails (blame.c).
 * 8. Delete the holder's record (REQUEST_LEAVE), which the store does only if it holds no job.
 *
 * Several workers may do this at once, and any of them may die halfway. Each step is atomic and
 * safe to repeat: a job is requeued only if its state is still the one read in step 6, and the
 * record stays until step 8, so the next worker finds it and carries on.
 *
 * The "dead" worker may only have been cut off. It stops its attempts once four fifths of its lease
 * have passed without a renewal, before others may take them. When it is back, step 5 makes its
 * requests fail with -ESTALE, so it drops its results and joins under a new id (worker.c). A worker
 * that was frozen could not stop its attempts, so a job may run twice at once. It still gets only
 * one result.
 *
 * What differs between the stores, whose files are in store/:
 *
 *                  SQLite                               Redis
 *     Atomic step  a transaction (sqlite.c)             a call of a Lua script (redis.c)
 *     Clock        the machine's                        the server's TIME
 *     The record   a row of the table `members`         a field of the hash `members`
 *     1, 5, 8      join(), evict(), leave(): sqlite.c   the same names in lua/leases.lua
 *     3            renew() in sqlite.c                  lua/renew.lua
 *     4            all workers share a machine, so      /proc tells only of this machine's workers;
 *                  /proc mostly tells at once           the others' leases must expire
 *     6            the index `running_jobs`             the sorted set `running` (lua/read.lua)
 *     2, 7         sqlite_jobs.c                        lua/exchange.lua
 *     Waking       idle workers poll the queue's stamp  they block on the stream `signal`
 *
 * The dead worker's child processes are not the store's concern. process.h has them die with their
 * parent, and `eddy jobs` looks for any that escaped before it reruns a job
 * (cli/jobs/descendants.c). */
#include "lease.h"

static int requeue_jobs(eddy_jobs_queue *queue, const jobs_reply *held) {
  if (!held->job_count)
    return 0;
  job_change *changes = malloc(held->job_count * sizeof *changes);
  if (!changes)
    return -ENOMEM;
  for (size_t i = 0; i < held->job_count; i++)
    changes[i] = eddy__jobs_on_death(&held->jobs[i].state, held->job_count);
  int result = eddy__jobs_apply(queue, changes, held->job_count);
  free(changes);
  return result;
}

/* Steps 5 to 8. If the eviction is refused, the holder has renewed its lease after all, or another
 * worker has already finished the recovery. */
int eddy__jobs_recover(eddy_jobs_queue *queue, const lease_holder *holder, bool delete_record) {
  JOBS_REPLY(held);
  jobs_request request = {REQUEST_EVICT,
                          .holder = {.id = holder->id, .expires_at = holder->expires_at}};
  int result = eddy__jobs_call(queue, &request, NULL);
  if (result < 0)
    return result == -ESTALE ? eddy_checkpoint() : result;
  request.kind = REQUEST_HELD;
  EDDY_TRY(eddy__jobs_call(queue, &request, &held));
  EDDY_TRY(requeue_jobs(queue, &held));
  request.kind = REQUEST_LEAVE;
  return delete_record ? eddy__jobs_call(queue, &request, NULL) : 0;
}

static bool is_alive(const lease_holder *holder, const holder_info *about, micros now,
                     reap_options how) {
  return eddy__holder_is_alive(holder, about, how.self, how.expiry_cutoff) &&
         !eddy__holder_expired_by_our_clock(holder, about, now, how.watched);
}

/* Jobs are not pruned while an input is open, since its owner has yet to read their results. */
static bool has_open_input(const jobs_reply *reply, reap_options how) {
  for (size_t i = 0; i < reply->holder_count; i++) {
    const lease_holder *holder = &reply->holders[i];
    if (holder->held)
      continue;
    holder_info about = eddy__holder_decode(holder);
    if (about.input && is_alive(holder, &about, reply->now, how))
      return true;
  }
  return false;
}

/* Step 4. */
int64_t eddy__jobs_reap(eddy_jobs_queue *queue, reap_options how) {
  JOBS_REPLY(reply);
  jobs_request request = {REQUEST_SUMMARY, .summary = {.holders = true}};
  EDDY_TRY(eddy__jobs_call(queue, &request, &reply));
  int64_t alive = (int64_t)reply.holder_count;
  for (size_t i = 0; i < reply.holder_count; i++) {
    const lease_holder *holder = &reply.holders[i];
    /* Reading /proc has a cost, and the death of a holder without jobs delays nobody. So that one
     * is left until its lease expires. */
    if (!how.thorough && !holder->held && !holder->evicted &&
        holder->expires_at > how.expiry_cutoff)
      continue;
    holder_info about = eddy__holder_decode(holder);
    if (is_alive(holder, &about, reply.now, how))
      continue;
    alive--;
    /* A dead input's record is not deleted: it is how a later run knows of the interruption. */
    if (!about.input || !holder->evicted)
      EDDY_TRY(eddy__jobs_recover(queue, holder, !about.input));
  }
  if (eddy__jobs_is_over_bounds(&reply.summary) && !has_open_input(&reply, how))
    EDDY_TRY(eddy__jobs_prune(queue, &reply.summary));
  return alive;
}

int eddy__jobs_reap_thoroughly(eddy_jobs_queue *queue) {
  holder_info self = eddy__holder_self(queue->store);
  EDDY_TRY(eddy__jobs_reap(queue, (reap_options){&self, .thorough = true}));
  return 0;
}

/* The store refuses while any holder is not evicted, so a worker that joins after our look at the
 * holders cannot have the queue deleted under it. */
int eddy_jobs_remove_queue(eddy_jobs_queue *queue) {
  HOLD_STORE(queue->store);
  JOBS_REPLY(reply);
  holder_info self = eddy__holder_self(queue->store);
  EDDY_TRY(
      eddy__jobs_call(queue, &(jobs_request){REQUEST_SUMMARY, .summary.holders = true}, &reply));
  for (size_t i = 0; i < reply.holder_count; i++) {
    holder_info about = eddy__holder_decode(&reply.holders[i]);
    if (!eddy__holder_is_alive(&reply.holders[i], &about, &self, reply.now))
      EDDY_TRY(eddy__jobs_recover(queue, &reply.holders[i], false));
  }
  int result = eddy__jobs_call(queue, &(jobs_request){.kind = REQUEST_REMOVE}, NULL);
  if (result == -ESTALE && !eddy_cancelled())
    return eddy_fail(-EBUSY, "queue %s is in use", queue->name);
  EDDY_TRY(result);
  queue->seen = (number_mark){0};
  queue->disconnects_remembered = 0;
  return eddy__jobs_shrink(queue->store, true);
}

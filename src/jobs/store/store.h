/* What a store does. It keeps records, orders them, and applies each request atomically. It decides
 * nothing about retries, deaths or resuming: the code above it does, by reading a job's state and
 * replacing it on condition that it is unchanged. docs/job-stores.md has the formats.
 *
 * ../policy.c explains a job's stages, and ../recover.c the requests about leases. */
#ifndef EDDY_JOBS_STORE_H
#define EDDY_JOBS_STORE_H

#include <eddy/eddy.h>
#include <eddy/jobs.h>
#include <eddy/list.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/stream.h>
#include <eddy/sync.h>

/* Stores count microseconds, which Lua's numbers hold exactly. */
typedef int64_t micros;

static inline micros to_micros(eddy_time time) { return time / 1000 + (time % 1000 > 0); }

static inline eddy_time from_micros(micros time) {
  return time > EDDY_FOREVER / 1000 ? EDDY_FOREVER : time * 1000;
}

enum {
  JOBS_BATCH = 2048,                /* most jobs in a request or reply */
  JOBS_BATCH_BYTES = 4 << 20,       /* a batch ends once it has this much */
  JOBS_RATE_SLACK = 10 * 1000,      /* how much lost time a rate limit makes up for */
  JOBS_NEW_WORK = 10 * 1000 * 1000, /* after this long idle, `started_at` begins anew */
  JOBS_CLOCK_STEP = 1000 * 1000,    /* a clock this far behind the queue's times was set back */
  JOBS_FORMAT = 2,                  /* the newest that we know */
};

/* These numbers are stored. */
typedef enum {
  STAGE_READY,
  STAGE_DELAYED,
  STAGE_RUNNING,
  STAGE_DONE,
  STAGE_FAILED,
  STAGE_CANCELLED,
  STAGE_COUNT,
} job_stage;

enum {
  STAGES_WAITING = 1 << STAGE_READY | 1 << STAGE_DELAYED,
  STAGES_UNENDED = STAGES_WAITING | 1 << STAGE_RUNNING,
  STAGES_UNSUCCESSFUL = 1 << STAGE_FAILED | 1 << STAGE_CANCELLED,
  STAGES_ENDED = 1 << STAGE_DONE | STAGES_UNSUCCESSFUL,
  STAGES_ALL = STAGES_UNENDED | STAGES_ENDED,
};

/* A suspect is a job that may be killing its workers: see eddy_jobs_bisect(). */
enum { COHORT_NONE = 0, COHORT_ALONE = -1 };

/* The part of a job that changes. */
typedef struct {
  int64_t number;
  int64_t position; /* its place in the queue's order; below the queue's floor, it is shelved */
  int64_t worker;   /* that holds it, or held it last */
  micros at;        /* when it entered its stage or, if delayed, is due */
  micros added_at;
  micros duration;
  uint32_t version; /* goes up with each change */
  uint32_t attempts;
  uint32_t deaths; /* of workers that held it */
  int32_t priority;
  int32_t cohort; /* for a suspect: the most suspects that its worker may hold, or COHORT_ALONE */
  uint8_t stage;
  uint8_t lone_deaths; /* of workers that held nothing else */
  bool has_result;
} job_state;

/* True if both are one job at one step of its life. The number and version alone do not show that:
 * a Redis that has lost its last writes gives them out again, to another job or another claim. */
static inline bool same_state(const job_state *a, const job_state *b) {
  return a->number == b->number && a->added_at == b->added_at && a->version == b->version &&
         a->stage == b->stage && a->worker == b->worker && a->at == b->at;
}

/* The part that does not. */
typedef struct {
  eddy_bytes key; /* empty, a caller's id, or a NUL and then what input.c makes of the item */
  eddy_bytes item;
  int32_t retries;
  micros backoff, timeout;
} job_body;

typedef struct {
  int32_t error, exit_status;
  int64_t log_dropped;
  eddy_bytes message, output, log;
} job_result;

typedef struct {
  job_state state;
  job_body body;
  job_result result;
} job_record;

/* The holder of a lease: a worker or an open input. The formats call these `members`. */
typedef struct {
  int64_t id;
  micros expires_at;
  int64_t revoked;  /* how many jobs others have taken from it */
  int64_t held;     /* unless the reply is detailed, it may be 1 for any number of jobs */
  bool evicted;     /* taken for dead, so the store refuses its renewals and exchanges */
  eddy_bytes about; /* JSON, which means nothing to the store */
} lease_holder;

/* A queue's own record. Counts leave shelved jobs out. */
typedef struct {
  int64_t counts[STAGE_COUNT];
  int64_t total; /* with the shelved */
  int64_t floor; /* the first position that is not shelved */
  int64_t next;  /* the first position, and number, not yet given out */
  int64_t stamp; /* goes up when waiting workers should look again, or the last job ends */
  int64_t loose; /* 1 if jobs came from outside an input */
  int64_t paused;
  int64_t concurrency, rate;
  micros period;
  int64_t keep;
  micros rate_at; /* the next start that the rate allows */
  micros added_at;
  micros started_at;   /* of the present work */
  micros ended_at;     /* when a job last ended, or was put off for a retry */
  int64_t finished;    /* since started_at */
  int64_t keep_failed; /* from format 2 on */
} queue_summary;

enum { SUMMARY_FIELDS = sizeof(queue_summary) / sizeof(int64_t) };

static inline int64_t count_stages(const queue_summary *summary, unsigned stages) {
  int64_t count = 0;
  for (int stage = 0; stage < STAGE_COUNT; stage++)
    count += stages >> stage & 1 ? summary->counts[stage] : 0;
  return count;
}

/* The time between two starts that the rate allows, or 0. */
static inline micros rate_interval(const queue_summary *summary) {
  return summary->rate ? (summary->period + summary->rate - 1) / summary->rate : 0;
}

typedef struct {
  job_body body;
  int32_t priority;
  micros delay;
  bool existed;    /* set by the store */
  job_state state; /* set by the store: the number, and the rest too if the job existed */
} job_addition;

/* These numbers are sent to the Redis script. */
typedef enum { CHANGE_STATE, CHANGE_SET_RESULT, CHANGE_DROP_RESULT, CHANGE_DELETE } change_kind;

typedef struct {
  /* A compare-and-swap. It applies only if the stored job still has this number, `added_at` and
   * version, and the fields in `from`. The position and priority stay, and `at` counts from now. */
  job_state state;
  struct {
    int64_t worker;
    micros at;
    uint8_t stage;
  } from;
  change_kind kind;
  const job_result *result;
  bool applied; /* set by the store */
} job_change;

typedef enum { DETAIL_STATE, DETAIL_BODY, DETAIL_RESULT } job_detail;

typedef enum {
  /* Gives each job the next position. A job whose key exists is not added, but if it is shelved it
   * takes that position. A request that is sent twice adds once. */
  REQUEST_ADD,
  /* Applies changes, and then claims jobs for the worker as far as the queue's settings allow:
   * suspects by cohort, then the rest by priority and position. Replies with them, bodies included.
   * Fails with -ESTALE, doing nothing, if the worker is evicted or unknown. */
  REQUEST_EXCHANGE,
  /* Replies with jobs in order of position, and moves `from` past those that it has looked at. It
   * may stop early, to keep the request short. */
  REQUEST_SCAN,
  REQUEST_FIND,    /* replies with the job that has a number or key, if any */
  REQUEST_HELD,    /* replies with the state of each job that a holder holds */
  REQUEST_SUMMARY, /* replies with the holders too, as the caller asks */
  REQUEST_PAUSE,
  REQUEST_LIMIT,
  REQUEST_SHELVE, /* raises the floor above every job */
  REQUEST_JOIN,   /* makes a holder's record */
  /* Extends a lease, even one that has expired, and replies with only the time and the holder.
   * Fails with -ESTALE if the holder is evicted or unknown. */
  REQUEST_RENEW,
  /* Marks a holder as evicted. Fails with -ESTALE if it is unknown, or if its lease no longer ends
   * at `expires_at` because it has renewed. An `expires_at` of 0 skips that check. */
  REQUEST_EVICT,
  REQUEST_LEAVE, /* deletes a holder's record, unless it has jobs */
  /* Replies with the states of the earliest jobs that `keep`, or `keep_failed`, counts. Its cost
   * does not grow with the other jobs. It may give too few, or none, and then sets `more`. */
  REQUEST_EARLIEST,
  REQUEST_REMOVE, /* deletes the queue; fails with -ESTALE if a holder is not evicted */
} jobs_request_kind;

static inline bool request_writes(jobs_request_kind kind) {
  return kind < REQUEST_SCAN || kind > REQUEST_SUMMARY;
}

enum { LIMIT_UNCHANGED = -1 };

typedef struct {
  jobs_request_kind kind;
  union {
    struct {
      job_addition *jobs;
      size_t count;
      bool loose;
    } add;
    struct {
      job_change *changes;
      size_t count;
      int64_t worker; /* or 0 for changes from outside */
      int64_t wanted;
      int64_t suspects, cohort; /* how many suspects the worker holds, and their least cohort */
    } exchange;
    struct {
      int64_t from, until; /* positions */
      bool shelved;        /* looks below the floor instead of from it on */
      unsigned stages;
      bool follow; /* stops at the first job that has not ended */
      int64_t limit;
      job_detail detail;
    } scan;
    struct {
      int64_t number;
      eddy_bytes key;
      job_detail detail;
    } find;
    struct {
      bool holders;
      bool detailed; /* also what each holder holds, and the size */
    } summary;
    bool paused;
    struct {
      int64_t concurrency, rate, keep, keep_failed; /* each may be LIMIT_UNCHANGED */
      micros period;                                /* goes with the rate */
    } limits;
    struct {
      bool unsuccessful; /* the failed and cancelled, instead of those that are done */
      int64_t limit;
    } earliest;
    struct {
      int64_t id;
      micros lease, expires_at;
      eddy_bytes about;
      bool is_input; /* for REQUEST_LEAVE */
    } holder;
  };
} jobs_request;

/* A full store refuses these. It still renews leases, takes jobs back, and deletes them. */
static inline bool request_grows(const jobs_request *request) {
  if (request->kind != REQUEST_EXCHANGE || !request->exchange.worker)
    return request->kind == REQUEST_ADD;
  bool grows = request->exchange.wanted > 0;
  for (size_t i = 0; i < request->exchange.count; i++)
    grows |= request->exchange.changes[i].kind == CHANGE_SET_RESULT;
  return grows;
}

typedef struct {
  eddy_bytes name;
  micros added_at;
} queue_name;

/* Starts out zeroed, and owns all that it points to. */
typedef struct {
  micros now;
  queue_summary summary; /* as the request left it */
  micros claim_in; /* if it got fewer jobs than wanted: when to ask again, or -1 to await a stamp */
  int64_t bytes;
  bool exists;  /* the queue has been written to */
  bool blocked; /* a following scan met a job that has not ended */
  bool more;
  job_record *jobs;
  size_t job_count, job_capacity;
  lease_holder *holders;
  size_t holder_count, holder_capacity;
  queue_name *names;
  size_t name_count, name_capacity;
  struct reply_block *blocks;
} jobs_reply;

typedef struct {
  char *bytes;
  size_t size, capacity;
} byte_buffer;

/* Fails with -ENOMEM, and then adds nothing. */
int eddy__buffer_append(byte_buffer *buffer, const void *bytes, size_t size);

/* These append a zeroed element, or return NULL without memory. */
job_record *eddy__reply_add_job(jobs_reply *reply);
lease_holder *eddy__reply_add_holder(jobs_reply *reply);
queue_name *eddy__reply_add_name(jobs_reply *reply);

/* Points `bytes` at a copy of itself that the reply owns, followed by a NUL. Fails with -ENOMEM. */
int eddy__reply_keep(jobs_reply *reply, eddy_bytes *bytes);

/* Frees what the reply owns, and zeroes it. */
void eddy__reply_clear(jobs_reply *reply);

#define JOBS_REPLY(name) jobs_reply name __attribute__((cleanup(eddy__reply_clear))) = {0}

/* Each function but `close` runs in a task. */
typedef struct {
  size_t size;     /* of the struct that begins with the eddy_jobs_store */
  bool may_forget; /* it can lose its last writes along with a connection */
  /* Sets the store's `name`, and makes its `location` fit to be opened again from anywhere. */
  int (*open)(eddy_jobs_store *store, bool must_exist);
  void (*close)(eddy_jobs_store *store); /* also after a failed open */
  /* These three run under the store's mutex. */
  int (*call)(eddy_jobs_queue *queue, jobs_request *request, jobs_reply *reply);
  int (*list)(eddy_jobs_store *store, bool with_times, jobs_reply *reply);
  int (*shrink)(eddy_jobs_store *store, bool if_cheap); /* as eddy__jobs_shrink(); may be NULL */
  /* Returns 1 once the queue's stamp may differ from `stamp`, or 0 after about `timeout`. */
  int (*wait)(eddy_jobs_queue *queue, int64_t stamp, eddy_time timeout);
} store_type;

extern const store_type eddy__sqlite_store, eddy__redis_store;

struct eddy_jobs_store {
  const store_type *type;
  char *location;
  char *name;
  eddy_time patience;
  eddy_mutex *mutex;
  eddy_link queues;
  eddy_resource resource;
  size_t holds;
  uint64_t disconnects;     /* or failovers; each may have lost a reply, or the last writes */
  bool away;                /* the last try to reach it failed */
  struct holder_info *self; /* once eddy__holder_self() has found out */
};

/* Every job with a number below `next` had been added by the moment `at`. */
typedef struct {
  int64_t next;
  micros at;
} number_mark;

enum { REMEMBERED_DISCONNECTS = 16 };

struct eddy_jobs_queue {
  eddy_link link;
  eddy_jobs_store *store;
  eddy_link additions; /* add.c: calls that wait to be written */
  size_t add_callers;  /* of those, the ones not cancelled */
  bool adding;
  eddy_scope *add_scope; /* of the write under way */
  /* numbers.c: the highest number seen so far, and before each lost connection */
  number_mark seen, seen_before[REMEMBERED_DISCONNECTS];
  uint64_t disconnects, disconnects_remembered;
  struct {
    int64_t number;
    micros added_at; /* 0 if there was no such job */
    uint64_t disconnects;
  } newest; /* the last job that a waiting reader has seen added */
  /* input.c: the holder's id of this store's open input on the queue, or 0, and the floor that it
   * set */
  int64_t input, input_floor;
  int64_t unsettled_from; /* the first position of items that it is still adding, or 0 */
  /* Redis: whether the name is in the list of queues, the store's `disconnects` when it was put
   * there, and the node at which the queue was last found. */
  bool registered;
  uint64_t registered_at;
  size_t node;
  char name[];
};

/* Sends a request, after those before it. `reply` is cleared first, and may be NULL. */
int eddy__jobs_call(eddy_jobs_queue *queue, jobs_request *request, jobs_reply *reply);

/* Waits for an event. Returns 1, 0 after `timeout`, or -ECANCELED. */
int eddy__jobs_wait_event(eddy_event *event, eddy_time timeout);

/* Returns a random number from 2 to 2^48, which Lua's numbers hold exactly. */
int64_t eddy__jobs_random(void);

#endif

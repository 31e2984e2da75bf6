/* What the parts of the harness share. */
#ifndef EDDY_TESTS_INJECT_H
#define EDDY_TESTS_INJECT_H

#include "faults.h"
#include "libc.h"

#include <stdatomic.h>

typedef enum {
  FAULT_ALLOCATION,
  FAULT_BULK, /* of an allocation at a place that has made many: counted apart, not to hide the rest
               */
  FAULT_CALL,
  FAULT_COMPLETION, /* of an io_uring request */
  /* The rest must go unnoticed. */
  FAULT_INTERRUPT,
  FAULT_SHORT,
  FAULT_REFUSAL, /* N picks what the kernel lacks */
  FAULT_KINDS,
} fault_kind;

/* One run. It lies in memory that is shared with the process that reports on it. */
typedef struct {
  fault_kind kind;
  long nth; /* from 1; 0 is a run without a fault */
  atomic_long places[FAULT_KINDS];
  atomic_long injected;
  atomic_ullong features;             /* a bit for each of the kernel's that is used */
  unsigned char allocations[1 << 14]; /* so far, by a hash of the caller */
  const char *call;
  int code;
  void *stack[24];
  int depth;
} trial;

/* NULL while no scenario runs. */
extern trial *_Atomic armed;

/* While set, this thread is spared. It is set outside a thread's own function, where a sanitizer
 * makes calls that must not fail. */
extern _Thread_local bool sealed;

/* Counts a place for a fault of `kind`, and returns true if this is the one. */
bool strikes(fault_kind kind, const char *call, int code);

/* Notes that a fault is injected here. */
void record_fault(trial *run, const char *call, int code);

/* run.c: runs the scenario once, and ends the process if the run is rejected. */
void run_trial(const scenario *scenario, trial *run);
void empty_folder(const char *path);

/* memory.c: what was allocated while armed and is still held. `foreign` ones were allocated by
 * other libraries than eddy's. */
typedef struct {
  size_t ours, foreign;
  void *caller;
} leaks;

leaks find_leaks(void);
void forget_leaks(void);

/* calls.c */
extern atomic_long mapped_bytes;

/* ring.c: makes the faults among the requests that are about to be submitted, and afterwards gives
 * their completions the right code. */
struct io_uring;
void spoil_requests(struct io_uring *ring);
void spoil_completions(struct io_uring *ring);

/* ring.c: takes what the armed kernel lacks out of the real one's answers. */
struct io_uring_probe;
void hide_operations(struct io_uring_probe *probe);
void hide_features(struct io_uring *ring);

/* kernels.c: the ways in which a kernel may be older, numbered from 1. */
extern const long old_kernel_count;
const char *old_kernel_name(long number);
bool old_kernel_matters(long number, uint64_t features);

/* Returns the code with which the armed kernel refuses a call, or 0. */
int refusal(const char *call, const long *arguments);

#endif

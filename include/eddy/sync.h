/* A semaphore, a mutex and an event, for the tasks and callbacks of one loop.
 *
 * Waiters are served in the order they came, and a wait that fails has acquired nothing. Waits fail
 * with -ECANCELED, or with -EPIPE if the object is freed meanwhile. Each `new` fails with -ENOMEM,
 * each `free` allows NULL, and whatever can fail does so with -EPERM on another thread. */
#ifndef EDDY_SYNC_H
#define EDDY_SYNC_H

#include <eddy/scope.h>

EDDY_BEGIN_DECLS

typedef struct eddy_semaphore eddy_semaphore;

/* Makes a semaphore that starts with `permits`. The caller frees it. */
int eddy_semaphore_new(size_t permits, eddy_semaphore **semaphore);
void eddy_semaphore_free(eddy_semaphore *semaphore);

/* Waits for a permit and takes it. */
int eddy_semaphore_acquire(eddy_semaphore *semaphore);
#define eddy_semaphore_acquire(...) EDDY_SITED(eddy_semaphore_acquire, __VA_ARGS__)
eddy_id eddy_semaphore_acquire_cb(eddy_semaphore *semaphore, eddy_callback *callback, void *data);
#define eddy_semaphore_acquire_cb(...) EDDY_SITED(eddy_semaphore_acquire_cb, __VA_ARGS__)

/* Takes a permit, or fails with -EAGAIN. */
int eddy_semaphore_try_acquire(eddy_semaphore *semaphore);

/* Adds a permit. If anyone waits, it goes straight to the first. */
int eddy_semaphore_release(eddy_semaphore *semaphore);

typedef struct eddy_mutex eddy_mutex;

/* Makes an unlocked mutex. The caller frees it. */
int eddy_mutex_new(eddy_mutex **mutex);
void eddy_mutex_free(eddy_mutex *mutex);

/* Waits for the mutex and locks it. It is not recursive: like a semaphore's permit, a lock belongs
 * to no task, so it can be handed on, and a task that locks twice waits for itself. */
int eddy_mutex_lock(eddy_mutex *mutex);
#define eddy_mutex_lock(...) EDDY_SITED(eddy_mutex_lock, __VA_ARGS__)
eddy_id eddy_mutex_lock_cb(eddy_mutex *mutex, eddy_callback *callback, void *data);
#define eddy_mutex_lock_cb(...) EDDY_SITED(eddy_mutex_lock_cb, __VA_ARGS__)

/* Locks the mutex, or fails with -EAGAIN. */
int eddy_mutex_try_lock(eddy_mutex *mutex);

/* Unlocks the mutex, or hands it to the first waiter. Fails with -EINVAL if it is not locked. */
int eddy_mutex_unlock(eddy_mutex *mutex);

/* Locks `mutex` until the end of the block, however that is left. Returns from the function, as
 * EDDY_TRY() does, if the lock fails. Once in a block. */
#define EDDY_LOCK(mutex)                                                                           \
  eddy_mutex *const eddy_to_lock = (mutex);                                                        \
  EDDY_TRY(eddy_mutex_lock(eddy_to_lock));                                                         \
  eddy_mutex *const eddy_locked __attribute__((cleanup(eddy_mutex_leave), unused)) = eddy_to_lock

/* Part of EDDY_LOCK(). */
static inline void eddy_mutex_leave(eddy_mutex *const *mutex) { eddy_mutex_unlock(*mutex); }

typedef struct eddy_event eddy_event;

/* Makes an event that is not set. The caller frees it. */
int eddy_event_new(eddy_event **event);
void eddy_event_free(eddy_event *event);

/* Waits until the event is set. */
int eddy_event_wait(eddy_event *event);
#define eddy_event_wait(...) EDDY_SITED(eddy_event_wait, __VA_ARGS__)
eddy_id eddy_event_wait_cb(eddy_event *event, eddy_callback *callback, void *data);
#define eddy_event_wait_cb(...) EDDY_SITED(eddy_event_wait_cb, __VA_ARGS__)

/* Wakes every waiter, even if the event is reset before they run. It stays set until then. */
int eddy_event_set(eddy_event *event);

/* Makes later waits wait again. */
int eddy_event_reset(eddy_event *event);

/* True from a set to the next reset. */
bool eddy_event_is_set(const eddy_event *event);

EDDY_END_DECLS

#endif

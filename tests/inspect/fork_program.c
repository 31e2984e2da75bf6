/* Forks while the dump signal interrupts a thread that holds a lock which fork() needs, as it does
 * malloc()'s. Exits with 0 if that ends, and the child has the signal's old disposition. */
#include "support.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t held, forking;

static void *hold_mutex(void *unused) {
  pthread_mutex_lock(&mutex);
  sem_post(&held);
  sem_wait(&forking);
  (void)raise(SIGUSR1);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

static void prepare_fork(void) {
  sem_post(&forking);
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
}

static int app(void *data) {
  /* The last to be registered runs first, so this runs after eddy's. */
  EDDY_TRY(-pthread_atfork(prepare_fork, NULL, NULL));
  EDDY_TRY(eddy_dump_on_signal(SIGUSR1));
  pthread_t thread;
  EDDY_TRY(-pthread_create(&thread, NULL, hold_mutex, NULL));
  sem_wait(&held);
  pid_t child = fork();
  if (child == 0)
    _exit(raise(SIGUSR1));
  pthread_join(thread, NULL);
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGUSR1 ? 0 : -ECHILD;
}

int main(void) {
  sem_init(&held, 0, 0);
  sem_init(&forking, 0, 0);
  return eddy_main(app, NULL);
}

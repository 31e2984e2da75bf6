/* A thread that polls a descriptor for a host that cannot. */
#ifndef EDDY_SYS_LINUX_WAKER_H
#define EDDY_SYS_LINUX_WAKER_H

#include <stdbool.h>

typedef struct waker waker;

/* Starts the thread, unarmed. */
int eddy__waker_new(int fd, void (*wake)(void *data), void *data, waker **created);

/* While it is armed, a readable descriptor causes one call, which disarms it. */
void eddy__waker_arm(waker *waker, bool armed);

/* Waits for a call that is under way, and ends the thread. NULL is allowed. */
void eddy__waker_free(waker *waker);

#endif

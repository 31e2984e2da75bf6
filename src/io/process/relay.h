/* The process-wide half of signals: a handler that adds 1 to each eventfd registered for it. */
#ifndef EDDY_IO_PROCESS_RELAY_H
#define EDDY_IO_PROCESS_RELAY_H

#include <eddy/list.h>

typedef struct relay {
  eddy_link link;
  int signal, fd;
} relay;

/* Installs the handler if this is the signal's first relay. Fails with -EINVAL. */
int eddy__relay_add(relay *relay);

/* Restores the earlier disposition if this was the last. The handler is then done with `relay`. */
void eddy__relay_remove(relay *relay);

#endif

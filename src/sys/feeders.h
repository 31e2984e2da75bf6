/* A feeder fills a pipe for a child to read: first with some given bytes, and then with all that
 * comes from a handle. It needs no loop.
 *
 *     start --> feeding --stop----> stopped: what the child has not read can be taken back
 *                  \------detach--> detached: it goes on without this process
 *
 * It must be stopped or detached, once, before it is freed. */
#ifndef EDDY_SYS_FEEDERS_H
#define EDDY_SYS_FEEDERS_H

#include "sys.h"

typedef struct sys_feeder sys_feeder;

/* Copies `first`, and takes a handle of its own to `source`. Each read from that asks for
 * `read_size` bytes. */
int eddy__sys_feeder_start(sys_handle source, const void *first, size_t first_size,
                           size_t read_size, sys_feeder **feeder);
void eddy__sys_feeder_free(sys_feeder *feeder);

/* Returns the end of the pipe that the child is to read, borrowed. */
sys_handle eddy__sys_feeder_pipe(const sys_feeder *feeder);

/* Fails if the input is cut short instead, since no process could be started to feed it. */
int eddy__sys_feeder_detach(sys_feeder *feeder);

void eddy__sys_feeder_stop(sys_feeder *feeder);

/* Gives `put_back` what a stopped feeder has taken and the child has not read, in pieces, the last
 * piece first. Returns the first failure, its own or that of `put_back`. */
int eddy__sys_feeder_take_back(sys_feeder *feeder,
                               int (*put_back)(void *data, const void *bytes, size_t size),
                               void *data);

#endif

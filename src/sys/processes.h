/* Child processes.
 *
 *     spawn --> running --it ends--> ended --reap--> reaped
 *
 * Until it is reaped, a child keeps its pid, so a signal cannot reach a stranger. Its group may
 * outlast it. One thread at a time may use a child. */
#ifndef EDDY_SYS_PROCESSES_H
#define EDDY_SYS_PROCESSES_H

#include "completions.h"

#include <eddy/process.h>

/* The first of a child's descriptors, and how many every child has. */
enum { SYS_CHILD_INPUT, SYS_CHILD_OUTPUT, SYS_CHILD_ERRORS, SYS_STANDARD_DESCRIPTORS };

typedef struct sys_child sys_child;

/* Starts a program as eddy_process_start() describes, and returns its pid once it has been
 * executed. Unless `options->outlive` is set, the OS kills the child and its group if this process
 * dies. On failure nothing is left, and `failed_step` has words to put between "cannot" and the
 * program's name. */
pid_t eddy__sys_child_spawn(const char *const *argv, const eddy_process_options *options,
                            sys_child **child, const char **failed_step);

/* From now on, our death kills neither the child nor its group. Safe to repeat. */
void eddy__sys_child_disown(sys_child *child);

/* Disowns the child and closes its pipes, but neither signals nor reaps it. */
void eddy__sys_child_free(sys_child *child);

/* Starts a request that completes, with 0 or more, when the child has ended. */
int64_t eddy__sys_child_wait(sys_backend *backend, sys_request *request, const sys_child *child);

/* Returns how the child ended, once. It blocks unless a wait has completed. The `code` is -ECHILD
 * if the host has reaped the child itself. */
eddy_exit eddy__sys_child_reap(sys_child *child);

/* Sends a signal to a child that has not been reaped. */
int eddy__sys_child_signal(const sys_child *child, int signal);

/* The next two are for a child that was started as the leader of a group. This one fails with
 * -ESRCH if the group is empty. */
int eddy__sys_group_signal(const sys_child *leader, int signal);

/* True if the group of a reaped child still has members. */
bool eddy__sys_group_has_members(const sys_child *leader);

/* --- Our ends of the child's pipes and socket pairs. They block. --- */

/* Returns the one for the child's descriptor `index`, borrowed, or SYS_NO_HANDLE. */
sys_handle eddy__sys_child_pipe(const sys_child *child, size_t index);

/* The same, but the caller then owns it, and the child no longer has it. */
sys_handle eddy__sys_child_take_pipe(sys_child *child, size_t index);

/* Closes those that were not taken. */
void eddy__sys_child_close_pipes(sys_child *child);

/* Starts a request that reads from one that nobody else reads. It gives the count, or 0 at the
 * end. */
int64_t eddy__sys_pipe_read(sys_backend *backend, sys_request *request, sys_handle pipe,
                            void *buffer, size_t size);

/* Returns how many bytes are waiting in one. */
size_t eddy__sys_pipe_buffered(sys_handle pipe);

/* Reads some of those bytes, of which there must be at least one. Returns the count. */
int64_t eddy__sys_pipe_read_buffered(sys_handle pipe, void *buffer, size_t size);

#endif

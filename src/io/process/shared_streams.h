/* Giving a child the descriptors of our streams, with no byte lost or out of order. */
#ifndef EDDY_IO_PROCESS_SHARED_STREAMS_H
#define EDDY_IO_PROCESS_SHARED_STREAMS_H

#include <eddy/process.h>

/* A list of the child's inputs that reach it through a pipe of ours. NULL is the empty list. */
typedef struct piped_input piped_input;

/* Prepares the streams of this thread's loop whose descriptors `options` names, and may point
 * `options` at another list of descriptors. Fails with -EBUSY if the child's output would overtake
 * a stream's. */
int eddy__share_streams(eddy_process_options *options, piped_input **inputs);

/* Gives the input that the child has not read back to its streams, and frees the list. */
void eddy__piped_inputs_end(piped_input *inputs);

/* Has the pipes filled without us, for a child that runs on alone. Then nothing is given back.
 * exit() does this too, for children with `outlive`. */
void eddy__piped_inputs_detach(piped_input *inputs);

#endif

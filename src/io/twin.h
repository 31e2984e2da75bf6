#ifndef EDDY_IO_TWIN_H
#define EDDY_IO_TWIN_H

/* Opens the pipe or terminal at `fd` anew, so that its flags are ours alone. Returns a non-blocking
 * descriptor above 2, or -1. */
int eddy__open_twin(int fd);

#endif

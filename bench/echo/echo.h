/* A request is one message. The answer is that message, once or several times. */
#ifndef BENCH_ECHO_H
#define BENCH_ECHO_H

enum { MESSAGE_SIZE = 64, MOST_COPIES = 16 };

#endif

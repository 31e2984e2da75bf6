/* Requests as arguments of the Redis scripts, and their answers as replies. */
#ifndef EDDY_JOBS_REDIS_CODEC_H
#define EDDY_JOBS_REDIS_CODEC_H

#include "redis.h"

/* A command's arguments, back to back. */
typedef struct {
  byte_buffer bytes;
  byte_buffer sizes; /* of size_t */
  size_t argument_start;
  int64_t next_seen; /* goes with every request */
  int error;
} redis_command;

void eddy__redis_command_free(redis_command *command);

/* Makes the EVALSHA for a request. Its digest is left empty. Fails with -ENOMEM. */
int eddy__redis_encode(eddy_jobs_queue *queue, const jobs_request *request, redis_command *command);

int eddy__redis_decode(const redisReply *answer, jobs_request *request, jobs_reply *reply);

enum { REDIS_KEY_MAX = EDDY_JOBS_NAME_MAX + 64 };

/* Writes the name of one of a queue's keys. */
void eddy__redis_key(const eddy_jobs_queue *queue, const char *part, char key[REDIS_KEY_MAX]);

#endif

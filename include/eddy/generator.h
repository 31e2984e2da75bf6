/* Generators: lazy, synchronous sequences. The body runs only inside eddy_generator_next(), on a
 * stack of its own. It cannot await, and gets -EPERM if it tries: that is what flows are for. */
#ifndef EDDY_GENERATOR_H
#define EDDY_GENERATOR_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

typedef struct eddy_generator eddy_generator;

/* Produces values with eddy_generator_yield(). A negative return is the sequence's failure. */
typedef int eddy_generator_fn(eddy_generator *generator, void *data);

/* Makes a generator, and runs none of `body` yet. The caller frees it. Fails with -ENOMEM. */
int eddy_generator_new(eddy_generator_fn *body, void *data, eddy_generator **generator);
#define eddy_generator_new(...) EDDY_SITED(eddy_generator_new, __VA_ARGS__)

/* Runs the body up to its next value. Returns 1 and a value that the caller owns, 0 at the end, or
 * the body's failure once and 0 afterwards. Fails with -EBUSY from inside the body. */
int eddy_generator_next(eddy_generator *generator, eddy_value *value);

/* Hands `value` to the consumer, and returns 0 when the next one is wanted. Takes over `value`
 * in every case. Fails with -ECANCELED when the generator is being freed, upon which the body
 * must clean up and return, and with -EPERM outside the body. */
int eddy_generator_yield(eddy_generator *generator, eddy_value value);

/* Lets a suspended body clean up, and frees the generator. A failure of that clean-up goes to the
 * caller's scope. Not for the body itself. NULL is allowed. */
void eddy_generator_free(eddy_generator *generator);

EDDY_END_DECLS

#endif

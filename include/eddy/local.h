/* Task-local values, such as the id of the request being served. */
#ifndef EDDY_LOCAL_H
#define EDDY_LOCAL_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

/* Binds `key`, the address of any static object, in the innermost task or scope, until that ends.
 * Its callbacks see the value, and tasks and scopes that it starts from now on inherit it. Their
 * own bindings are not seen here. Takes over `value`, even on failure, and drops it when nothing
 * can see it any more. Fails with -ENOMEM. */
int eddy_local_set(const void *key, eddy_value value);

/* Returns the value bound to `key`, borrowed until it is bound anew, or an empty value. Work on the
 * pool sees the values that its caller had when it started the work. They stay valid until it ends,
 * but guarding what they point to against other threads is up to you. */
eddy_value eddy_local_get(const void *key);

EDDY_END_DECLS

#endif

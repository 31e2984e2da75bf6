#ifndef EDDY_TESTS_NAMESPACES_H
#define EDDY_TESTS_NAMESPACES_H

#include <stdbool.h>

/* Moves this process, which must have one thread, into new namespaces of the CLONE_NEW* `kinds`, as
 * their root. Returns false if the system forbids that. */
bool enter_namespaces(int kinds);

#endif

/* Domains: one place for every failure of a piece of async work. */
#ifndef EDDY_DOMAIN_H
#define EDDY_DOMAIN_H

#include <eddy/loop.h>

EDDY_BEGIN_DECLS

/* Runs `fn` as a task in a new domain, at once and up to its first suspension. The domain covers
 * every task, callback, timer and promise started inside it, and ends when they all have.
 *
 * The first failure in any of them, unhandled rejections included, cancels the rest. When they
 * have ended, the sockets, files and other resources that were opened inside and are still open
 * are closed. Then `on_error` is called once, from the loop and outside the domain, with that
 * failure and any later ones beside it. What it passes on goes to the enclosing scope or domain.
 *
 * A cancelled domain closes its resources too, without calling `on_error`. One that ends well
 * leaves them to the enclosing domain. Both functions get `data`.
 * Returns an id for eddy_cancel(), or fails with -ENOMEM or -ECANCELED. */
eddy_id eddy_domain_start(eddy_fn *fn, eddy_error_handler *on_error, void *data);
#define eddy_domain_start(...) EDDY_SITED(eddy_domain_start, __VA_ARGS__)

/* Runs `fn` in a new domain and waits for the domain to end. Returns 0, the failure that a handler
 * would have got, or -ECANCELED. */
int eddy_domain_run(eddy_fn *fn, void *data);
#define eddy_domain_run(...) EDDY_SITED(eddy_domain_run, __VA_ARGS__)
eddy_id eddy_domain_run_cb(eddy_fn *fn, void *fn_data, eddy_callback *callback, void *data);
#define eddy_domain_run_cb(...) EDDY_SITED(eddy_domain_run_cb, __VA_ARGS__)

EDDY_END_DECLS

#endif

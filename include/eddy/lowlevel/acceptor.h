/* One listening socket for several loops. One loop accepts, and deals the clients out to the others
 * in turn. eddy_http_main() is built on this.
 *
 * Unlike `reuse_port`, it works with unix sockets and inherited ones, keeps other processes off the
 * port, and loses no client when a loop stops. A loop that leaves a client waiting for 20 ms, being
 * stuck or full, loses that client to another, and gets no more until it accepts again. */
#ifndef EDDY_LOWLEVEL_ACCEPTOR_H
#define EDDY_LOWLEVEL_ACCEPTOR_H

#include <eddy/net.h>

EDDY_BEGIN_DECLS

typedef struct eddy_acceptor eddy_acceptor;

/* Makes an acceptor for the caller to free. It borrows `listener`, which must be open until
 * eddy_acceptor_run() is called. Fails with -ENOMEM. */
int eddy_acceptor_new(eddy_listener *listener, eddy_acceptor **acceptor);

/* On any loop: makes a listener there, which gets a share of the clients. The caller closes it.
 * Fails with -ENOMEM. */
int eddy_acceptor_listen(eddy_acceptor *acceptor, eddy_listener **listener);
#define eddy_acceptor_listen(...) EDDY_SITED(eddy_acceptor_listen, __VA_ARGS__)

/* On the loop of the acceptor's own listener: deals its clients out until it is closed, or drained
 * and empty, and returns 0. To lose no client, drain the other listeners only after that. Fails as
 * eddy_accept() does. */
int eddy_acceptor_run(eddy_acceptor *acceptor);
#define eddy_acceptor_run(...) EDDY_SITED(eddy_acceptor_run, __VA_ARGS__)
eddy_id eddy_acceptor_run_cb(eddy_acceptor *acceptor, eddy_callback *callback, void *data);
#define eddy_acceptor_run_cb(...) EDDY_SITED(eddy_acceptor_run_cb, __VA_ARGS__)

/* Frees an acceptor that is not running. Its listeners stay valid. Clients that none of them takes
 * are reset once all are closed. Any thread. NULL is allowed. */
void eddy_acceptor_free(eddy_acceptor *acceptor);

EDDY_END_DECLS

#endif

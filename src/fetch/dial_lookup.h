/* The addresses of hosts. These run in a task, and fail with -ENXIO for an unknown host. */
#ifndef EDDY_FETCH_DIAL_LOOKUP_H
#define EDDY_FETCH_DIAL_LOOKUP_H

#include "url.h"

#include <eddy/dns.h>
#include <eddy/stream.h>

/* Gives the addresses of the URL's host and port, for the caller to free(). */
int eddy__dial_lookup(const fetch_url *url, eddy_addresses **addresses);

/* Connects to the first of them that answers. */
int eddy__dial_host(const fetch_url *url, eddy_stream **stream);

#endif

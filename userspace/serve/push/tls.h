/* The client's side of TLS, for libevent. It verifies the server's certificate and name. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

struct bufferevent;
struct event_base;
struct tls;

/* `authorities` is a PEM file, or NULL for the system's. */
MUST_USE struct error *tls_create(const char *authorities, struct tls **tls);
void tls_destroy(struct tls *tls);
DEFINE_AUTO(tls)

/* A stream that is not connected yet. `host` is a name or an address. */
NEVER_NULL struct bufferevent *tls_stream(const struct tls *tls, struct event_base *base, const char *host);
/* Why the stream failed, or NULL if TLS is not the cause. */
const char *tls_failure(const struct tls *tls, struct bufferevent *stream);

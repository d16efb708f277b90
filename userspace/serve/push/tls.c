#include "serve/push/tls.h"

#include "base/library.h"

#include <arpa/inet.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#define LIBRARY "libevent_openssl-2.1.so.7"

struct tls {
	struct {
#define FUNCTION LIBRARY_POINTER
#include "serve/push/tls.def"
#undef FUNCTION
	} call;
	SSL_CTX *context;
};

struct error *tls_create(const char *authorities, struct tls **result)
{
	static const char *const names[] = {
#define FUNCTION LIBRARY_NAME
#include "serve/push/tls.def"
#undef FUNCTION
	};
	AUTO(tls) tls = mem_alloc(sizeof(*tls));

	TRY(error_wrap(library_load(LIBRARY, names, ARRAY_LEN(names), &tls->call),
		       "HTTPS needs the package libevent-openssl-2.1-7"));
	/* A thread that is stuck may still be in the library at exit. */
	tls->call.OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT | OPENSSL_INIT_LOAD_SSL_STRINGS, NULL);
	tls->context = tls->call.SSL_CTX_new(tls->call.TLS_client_method());
	if (!tls->context)
		return error_new("cannot start OpenSSL: check its configuration file");
	tls->call.SSL_CTX_ctrl(tls->context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, NULL);
	tls->call.SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, NULL);
	if (!authorities)
		tls->call.SSL_CTX_set_default_verify_paths(tls->context);
	else if (!tls->call.SSL_CTX_load_verify_locations(tls->context, authorities, NULL))
		return error_new("cannot read certificates from %s: give a PEM file", authorities);
	*result = TAKE(tls);
	return NULL;
}

void tls_destroy(struct tls *tls)
{
	if (tls && tls->context)
		tls->call.SSL_CTX_free(tls->context);
	free(tls);
}

struct bufferevent *tls_stream(const struct tls *tls, struct event_base *base, const char *host)
{
	SSL *session = mem_check(tls->call.SSL_new(tls->context));
	struct in6_addr address;

	if (!tls->call.SSL_set1_host(session, host))
		mem_exhausted();
	if (inet_pton(AF_INET, host, &address) != 1 && inet_pton(AF_INET6, host, &address) != 1)
		tls->call.SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, (void *)host);
	struct bufferevent *stream = mem_check(tls->call.bufferevent_openssl_socket_new(
		base, -1, session, BUFFEREVENT_SSL_CONNECTING, BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS));
	/* Many servers end an answer by closing the socket. */
	tls->call.bufferevent_openssl_set_allow_dirty_shutdown(stream, true);
	return stream;
}

const char *tls_failure(const struct tls *tls, struct bufferevent *stream)
{
	long verdict = tls->call.SSL_get_verify_result(tls->call.bufferevent_openssl_get_ssl(stream));
	const char *reason = NULL;

	if (verdict != X509_V_OK)
		return tls->call.X509_verify_cert_error_string(verdict);
	for (unsigned long code; !reason && (code = tls->call.bufferevent_get_openssl_error(stream));)
		reason = ERR_GET_LIB(code) == ERR_LIB_SSL ? tls->call.ERR_reason_error_string(code) : NULL;
	return reason;
}

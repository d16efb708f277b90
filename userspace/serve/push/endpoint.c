#include "serve/push/endpoint.h"

#include "base/clock.h"
#include "base/version.h"
#include "serve/push/headers.h"
#include "serve/push/tls.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netdb.h>
#include <strings.h>

#define PROFILES_PATH "/v1development/profiles"
#define NO_CONNECTION "cannot connect"

enum {
	REQUEST_SECONDS = 30,
	MOST_ANSWER_BYTES = 4 << 20,
	MOST_HEADER_BYTES = 64 << 10,
	LONGEST_WAIT_SECONDS = 24 * 3600
};

struct endpoint {
	char *host; /* without brackets */
	uint16_t port;
	char *authority, *target, *label;
	struct headers headers;
	struct tls *tls; /* NULL for plain HTTP */
	struct event_base *base;
};

struct exchange {
	struct endpoint *endpoint;
	struct endpoint_answer answer;
	const char *cause;
	bool has_ended;
};

static struct error *take_url(struct endpoint *endpoint, const struct evhttp_uri *uri, bool *is_secure)
{
	const char *scheme = uri ? evhttp_uri_get_scheme(uri) : NULL;
	const char *host = uri ? evhttp_uri_get_host(uri) : NULL;

	*is_secure = scheme && strcasecmp(scheme, "https") == 0;
	if (!scheme || !host || !*host || !evhttp_uri_get_port(uri) || (!*is_secure && strcasecmp(scheme, "http") != 0))
		return error_new("write a URL such as http://collector:4318 or https://collector:4318");
	if (evhttp_uri_get_userinfo(uri))
		return error_new("every user could see a password in the URL: put an Authorization header in a file, "
				 "and give --otlp-headers FILE");
	int port = evhttp_uri_get_port(uri);
	const char *path = strlen(evhttp_uri_get_path(uri)) > 1 ? evhttp_uri_get_path(uri) : PROFILES_PATH;
	const char *query = evhttp_uri_get_query(uri);
	endpoint->host = *host == '[' ? mem_copy(host + 1, strlen(host) - 2) : mem_string(host);
	endpoint->port = port > 0 ? (uint16_t)port : *is_secure ? 443 : 80;
	endpoint->authority = port > 0 ? mem_printf("%s:%d", host, port) : mem_string(host);
	endpoint->target = mem_printf("%s%s%s", path, query ? "?" : "", query ? query : "");
	endpoint->label = mem_printf("%s://%s%s", scheme, endpoint->authority, path);
	return NULL;
}

static struct error *read_headers(struct endpoint *endpoint, const char *path)
{
	FILE *file = fopen(path, "re");
	struct error *error = file ? headers_read(file, &endpoint->headers) : error_new("%s", strerror(errno));

	if (file)
		fclose(file);
	return error_wrap(error, "cannot use the headers in %s", path);
}

struct error *endpoint_create(const struct endpoint_options *options, struct endpoint **result)
{
	AUTO(endpoint) endpoint = mem_alloc(sizeof(*endpoint));
	struct evhttp_uri *uri = evhttp_uri_parse(options->url);
	bool is_secure;
	struct error *error = take_url(endpoint, uri, &is_secure);

	if (uri)
		evhttp_uri_free(uri);
	TRY(error_wrap(error, "--otlp"));
	if (options->authorities_file && !is_secure)
		return error_new("--otlp-ca goes with a URL that starts with https://");
	if (options->headers_file)
		TRY(read_headers(endpoint, options->headers_file));
	if (is_secure)
		TRY(tls_create(options->authorities_file, &endpoint->tls));
	endpoint->base = event_base_new();
	if (!endpoint->base)
		return error_errno(errno, "cannot start the event loop for --otlp");
	*result = TAKE(endpoint);
	return NULL;
}

void endpoint_destroy(struct endpoint *endpoint)
{
	if (!endpoint)
		return;
	if (endpoint->base)
		event_base_free(endpoint->base);
	tls_destroy(endpoint->tls);
	headers_deinit(&endpoint->headers);
	free(endpoint->host);
	free(endpoint->authority);
	free(endpoint->target);
	free(endpoint->label);
	free(endpoint);
}

const char *endpoint_label(const struct endpoint *endpoint)
{
	return endpoint->label;
}

uint64_t endpoint_parse_retry_after(const char *header, time_t now)
{
	struct tm date = { 0 };
	char *end = NULL;
	long long seconds = header ? strtoll(header, &end, 10) : 0;

	if (header && *end)
		seconds = strptime(header, "%a, %d %b %Y %H:%M:%S GMT", &date) ? timegm(&date) - now : 0;
	return seconds <= 0 ? 0
			    : (uint64_t)(seconds < LONGEST_WAIT_SECONDS ? seconds : LONGEST_WAIT_SECONDS) * NS_PER_S;
}

static void on_error(enum evhttp_request_error error, void *context)
{
	struct exchange *exchange = context;

	if (error == EVREQ_HTTP_INVALID_HEADER || error == EVREQ_HTTP_DATA_TOO_LONG)
		exchange->cause = "its answer is not HTTP/1, or is too long; gRPC's port 4317 will not do";
	else
		exchange->cause = "the connection was closed before an answer";
}

static void on_answer(struct evhttp_request *request, void *context)
{
	struct exchange *exchange = context;
	struct endpoint_answer *answer = &exchange->answer;

	event_base_loopbreak(exchange->endpoint->base);
	exchange->has_ended = true;
	answer->status = request ? evhttp_request_get_response_code(request) : 0;
	if (!answer->status)
		return;
	struct evbuffer *body = evhttp_request_get_input_buffer(request);
	const char *retry_after = evhttp_find_header(evhttp_request_get_input_headers(request), "Retry-After");
	answer->retry_after = endpoint_parse_retry_after(retry_after, time(NULL));
	vec_resize(&answer->body, evbuffer_get_length(body));
	evbuffer_remove(body, answer->body.items, answer->body.len);
}

static void on_give_up(evutil_socket_t fd, short what, void *context)
{
	struct exchange *exchange = context;

	exchange->cause = "no answer came in time";
	event_base_loopbreak(exchange->endpoint->base);
}

static struct evhttp_request *make_request(struct exchange *exchange, const struct byte_vec *body)
{
	struct evhttp_request *request = mem_check(evhttp_request_new(on_answer, exchange));
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	evhttp_request_set_error_cb(request, on_error);
	vec_each (header, &exchange->endpoint->headers)
		evhttp_add_header(headers, header->name, header->value);
	if (!evhttp_find_header(headers, "Host"))
		evhttp_add_header(headers, "Host", exchange->endpoint->authority);
	if (!evhttp_find_header(headers, "User-Agent"))
		evhttp_add_header(headers, "User-Agent", "flametap/" FLAMETAP_VERSION);
	evhttp_add_header(headers, "Content-Type", "application/x-protobuf");
	evhttp_add_header(headers, "Content-Encoding", "gzip");
	evhttp_add_header(headers, "Connection", "close");
	if (evbuffer_add(evhttp_request_get_output_buffer(request), body->items, body->len) != 0)
		mem_exhausted();
	return request;
}

/* libevent's own timeout starts again with every byte, so it would let a server trickle for ever. */
static struct endpoint_answer post_to(struct endpoint *endpoint, const char *address, const struct byte_vec *body,
				      int cancel_fd)
{
	struct exchange exchange = { endpoint, .cause = NO_CONNECTION };
	struct bufferevent *stream = endpoint->tls ? tls_stream(endpoint->tls, endpoint->base, endpoint->host) : NULL;
	struct evhttp_connection *connection = mem_check(
		evhttp_connection_base_bufferevent_new(endpoint->base, NULL, stream, address, endpoint->port));
	struct event *limit = mem_check(event_new(endpoint->base, cancel_fd, EV_READ, on_give_up, &exchange));

	evhttp_connection_set_max_body_size(connection, MOST_ANSWER_BYTES);
	evhttp_connection_set_max_headers_size(connection, MOST_HEADER_BYTES);
	event_add(limit, &(struct timeval){ .tv_sec = REQUEST_SECONDS });
	struct evhttp_request *request = make_request(&exchange, body);
	/* It may fail, and call back, at once. */
	if (evhttp_make_request(connection, request, EVHTTP_REQ_POST, endpoint->target) == 0 && !exchange.has_ended)
		event_base_dispatch(endpoint->base);
	const char *secure_cause = stream && !exchange.answer.status ? tls_failure(endpoint->tls, stream) : NULL;
	if (!exchange.answer.status)
		exchange.answer.failure =
			mem_printf("%s%s", secure_cause ? "TLS: " : "", secure_cause ? secure_cause : exchange.cause);
	event_free(limit);
	evhttp_connection_free(connection);
	/* The socket is closed by a callback. */
	event_base_loop(endpoint->base, EVLOOP_NONBLOCK);
	return exchange.answer;
}

/* libevent would try only a name's first address. */
struct endpoint_answer endpoint_post(struct endpoint *endpoint, const struct byte_vec *body, int cancel_fd)
{
	struct endpoint_answer answer = { 0 };
	struct addrinfo *addresses = NULL;
	int code = getaddrinfo(endpoint->host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &addresses);

	if (code)
		return (struct endpoint_answer){ .failure = mem_string(gai_strerror(code)) };
	for (const struct addrinfo *address = addresses; address && !answer.status; address = address->ai_next) {
		char number[NI_MAXHOST] = "";
		char *earlier = answer.failure;

		getnameinfo(address->ai_addr, address->ai_addrlen, number, sizeof(number), NULL, 0, NI_NUMERICHOST);
		answer = post_to(endpoint, number, body, cancel_fd);
		/* An address at which something listened tells the most. */
		if (earlier && answer.failure && strcmp(answer.failure, NO_CONNECTION) == 0) {
			free(answer.failure);
			answer.failure = TAKE(earlier);
		}
		free(earlier);
	}
	freeaddrinfo(addresses);
	return answer;
}

void endpoint_answer_deinit(struct endpoint_answer *answer)
{
	free(answer->failure);
	vec_free(&answer->body);
}

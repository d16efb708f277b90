#include "serve/routes.h"

#include "base/clock.h"
#include "serve/access.h"

#include <event2/keyvalq_struct.h>

enum { STATUS_UNAUTHORIZED = 401, STATUS_FORBIDDEN = 403, STATUS_TOO_MANY = 429 };

/* As in Go's server. */
#define DEFAULT_WINDOW "30"
#define MAX_WINDOW_SECONDS 300
/* Far longer than the largest binary takes to read. */
#define STALLED_SECONDS 120

struct route {
	const char *path;
	void (*handle)(struct routes *routes, struct evhttp_request *request, const struct evkeyvalq *query);
};

/* Consumes `line`. */
static void answer_line(struct evhttp_request *request, int status, struct error *line)
{
	struct byte_vec body = { 0 };

	vec_append(&body, line->message, strlen(line->message));
	vec_push(&body, '\n');
	error_destroy(line);
	/* With this header, `go tool pprof` shows the line to its user. */
	if (status != HTTP_OK)
		evhttp_add_header(evhttp_request_get_output_headers(request), "X-Go-Pprof", "1");
	clients_answer(request, status, "text/plain; charset=utf-8", &body);
}

static void refuse_with_header(struct evhttp_request *request, int status, const char *name, const char *value,
			       struct error *reason)
{
	evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
	answer_line(request, status, reason);
}

static const char *parameter(const struct evkeyvalq *query, const char *name, const char *fallback)
{
	const char *value = evhttp_find_header(query, name);

	return value ? value : fallback;
}

static struct error *read_window(const struct routes *routes, const struct evkeyvalq *query, struct job *job)
{
	TRY(error_wrap(routes->options->parse_duration(parameter(query, "seconds", DEFAULT_WINDOW), &job->span),
		       "seconds"));
	if (job->span > MAX_WINDOW_SECONDS * NS_PER_S)
		return error_new("seconds: the limit is %d; ask several times and merge the answers",
				 MAX_WINDOW_SECONDS);
	return routes->options->find_format(parameter(query, "format", "pprof"), &job->format);
}

static struct error *read_history(const struct routes *routes, const struct evkeyvalq *query, struct job *job)
{
	const char *last = parameter(query, "last", NULL);

	job->span = routes->options->history;
	if (last)
		TRY(error_wrap(routes->options->parse_duration(last, &job->span), "last"));
	return routes->options->find_format(parameter(query, "format", "html"), &job->format);
}

static void start_job(struct routes *routes, struct evhttp_request *request, const struct evkeyvalq *query,
		      enum job_kind kind)
{
	struct job *job = job_create(kind);
	struct error *error = (kind == JOB_WINDOW ? read_window : read_history)(routes, query, job);

	if (error) {
		answer_line(request, HTTP_BADREQUEST, error);
	} else if (clients_busy(routes->clients) >= CLIENTS_MAX_PROFILES) {
		refuse_with_header(
			request, STATUS_TOO_MANY, "Retry-After", "10",
			error_new("%d requests for profiles are under way, which is the limit; try again later",
				  CLIENTS_MAX_PROFILES));
	} else {
		clients_wait_for(routes->clients, request, job);
		job_queue_push(routes->jobs, TAKE(job));
	}
	job_destroy(job);
}

static void get_window(struct routes *routes, struct evhttp_request *request, const struct evkeyvalq *query)
{
	start_job(routes, request, query, JOB_WINDOW);
}

static void get_history(struct routes *routes, struct evhttp_request *request, const struct evkeyvalq *query)
{
	start_job(routes, request, query, JOB_HISTORY);
}

static void get_metrics(struct routes *routes, struct evhttp_request *request, const struct evkeyvalq *query)
{
	struct byte_vec body = { 0 };
	struct output *out = output_to_memory(&body, 0);

	metrics_write(routes->metrics, clients_busy(routes->clients), out);
	if (routes->pusher)
		pusher_write_metrics(routes->pusher, out);
	error_report(output_finish(out));
	clients_answer(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &body);
}

static void get_health(struct routes *routes, struct evhttp_request *request, const struct evkeyvalq *query)
{
	if (metrics_silence(routes->metrics) > STALLED_SECONDS * NS_PER_S)
		answer_line(request, HTTP_SERVUNAVAIL,
			    error_new("nothing was collected for %d seconds", STALLED_SECONDS));
	else
		answer_line(request, HTTP_OK, error_new("ok"));
}

static const struct route table[] = {
	{ "/", get_history },
	{ "/debug/pprof/profile", get_window },
	{ "/metrics", get_metrics },
	{ "/healthz", get_health },
};

static void dispatch(struct routes *routes, struct evhttp_request *request)
{
	const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
	const char *path = uri ? evhttp_uri_get_path(uri) : NULL;
	struct evkeyvalq query;

	for (const struct route *route = table; path && route < table + ARRAY_LEN(table); route++) {
		if (strcmp(route->path, path) != 0)
			continue;
		if (evhttp_parse_query_str(evhttp_uri_get_query(uri), &query) == 0)
			route->handle(routes, request, &query);
		else
			answer_line(request, HTTP_BADREQUEST,
				    error_new("the query must be NAME=VALUE pairs joined by &"));
		evhttp_clear_headers(&query);
		return;
	}
	answer_line(request, HTTP_NOTFOUND,
		    error_new("no such path: flametap serves /, /debug/pprof/profile, /metrics and /healthz"));
}

void routes_handle(struct evhttp_request *request, void *context)
{
	struct routes *routes = context;
	const struct evkeyvalq *headers = evhttp_request_get_input_headers(request);

	if (routes->loopback && !access_host_is_loopback(evhttp_find_header(headers, "Host")))
		answer_line(request, STATUS_FORBIDDEN,
			    error_new("the Host header must be localhost or a loopback address"));
	else if (routes->token && !access_token_matches(routes->token, evhttp_find_header(headers, "Authorization")))
		refuse_with_header(request, STATUS_UNAUTHORIZED, "WWW-Authenticate", "Bearer",
				   error_new("send the server's token in the header 'Authorization: Bearer TOKEN'"));
	else if (evhttp_request_get_command(request) != EVHTTP_REQ_GET)
		refuse_with_header(request, HTTP_BADMETHOD, "Allow", "GET", error_new("only GET is served"));
	else if (routes->stopping)
		answer_line(request, HTTP_SERVUNAVAIL, error_new("the server is stopping"));
	else
		dispatch(routes, request);
}

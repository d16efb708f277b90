#include "serve/server.h"

#include "serve/access.h"
#include "serve/renderer.h"
#include "serve/routes.h"
#include "serve/sampler.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <netdb.h>

#define HISTORY_BYTES ((size_t)32 << 20)
#define BACKLOG 128
/* How long the last answers may take to be read. */
#define FAREWELL_SECONDS 5
#define ANY_METHOD 0xffff

struct server {
	struct event_base *base;
	struct evhttp *http;
	struct evconnlistener *listener; /* `http` owns it */
	struct routes routes;
	struct job_queue to_sampler, to_renderer, to_loop;
};

static void resume_accepting(evutil_socket_t fd, short what, void *listener)
{
	evconnlistener_enable(listener);
}

/* With no descriptor to spare, the socket stays readable and the loop would spin. */
static void on_accept_error(struct evconnlistener *listener, void *http)
{
	error_report(error_errno(errno, "cannot accept a connection"));
	evconnlistener_disable(listener);
	if (event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume_accepting, listener,
			    &(struct timeval){ .tv_sec = 1 }) != 0)
		mem_exhausted();
}

static struct error *listen_on(struct server *server, const struct access_address *address)
{
	const char *text = server->routes.options->listen;

	server->listener = evconnlistener_new_bind(
		server->base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, BACKLOG,
		(const struct sockaddr *)&address->socket, (int)address->size);
	if (!server->listener)
		return error_new("cannot listen on %s: %s; choose another address with --listen", text,
				 strerror(errno));
	if (!evhttp_bind_listener(server->http, server->listener))
		mem_exhausted();
	evconnlistener_set_error_cb(server->listener, on_accept_error);
	return NULL;
}

struct error *server_create(const struct server_options *options, struct server **result)
{
	AUTO(server) server = mem_alloc(sizeof(*server));
	struct access_address address;

	TRY(access_parse_address(options->listen, &address));
	if (!address.loopback && !options->token_file)
		return error_new("cannot listen on %s without a token: other machines could read the profiles; give "
				 "--token-file FILE, or listen on 127.0.0.1",
				 options->listen);
	server->routes = (struct routes){ options, .loopback = address.loopback, .metrics = metrics_create(),
					  .jobs = &server->to_sampler };
	if (options->token_file)
		TRY(access_read_token(options->token_file, &server->routes.token));
	if (options->push.endpoint.url)
		TRY(pusher_create(&options->push, options->max_stacks, &server->routes.pusher));
	else if (options->push.endpoint.headers_file || options->push.endpoint.authorities_file)
		return error_new("--otlp-headers and --otlp-ca go with --otlp URL");
	TRY(job_queue_init(&server->to_sampler));
	TRY(job_queue_init(&server->to_renderer));
	TRY(job_queue_init(&server->to_loop));

	server->base = event_base_new();
	if (!server->base)
		return error_errno(errno, "cannot start the server's event loop");
	server->http = mem_check(evhttp_new(server->base));
	server->routes.clients = clients_create(server->base, server->http);
	/* libevent would refuse other methods with 501, which reads as a fault of ours. */
	evhttp_set_allowed_methods(server->http, ANY_METHOD);
	evhttp_set_gencb(server->http, routes_handle, &server->routes);
	TRY(listen_on(server, &address));
	*result = TAKE(server);
	return NULL;
}

void server_destroy(struct server *server)
{
	if (!server)
		return;
	if (server->http)
		evhttp_free(server->http);
	clients_destroy(server->routes.clients);
	if (server->base)
		event_base_free(server->base);
	job_queue_deinit(&server->to_sampler);
	job_queue_deinit(&server->to_renderer);
	job_queue_deinit(&server->to_loop);
	pusher_destroy(server->routes.pusher);
	metrics_destroy(server->routes.metrics);
	free(server->routes.token);
	free(server);
}

/* It asks the socket, since port 0 has become another by now. */
static void announce(const struct server *server)
{
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof(address);
	char host[NI_MAXHOST] = "";
	char port[NI_MAXSERV] = "";

	getsockname(evconnlistener_get_fd(server->listener), (struct sockaddr *)&address, &size);
	getnameinfo((struct sockaddr *)&address, size, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	notice(address.ss_family == AF_INET6 ? "serving on http://[%s]:%s/" : "serving on http://%s:%s/", host, port);
}

static void on_stop(evutil_socket_t fd, short what, void *context)
{
	struct server *server = context;

	if (!server->routes.stopping)
		job_queue_push(&server->to_sampler, job_create(JOB_END));
	server->routes.stopping = true;
}

static void on_target_end(evutil_socket_t fd, short what, void *server)
{
	notice("the target has ended");
	on_stop(fd, what, server);
}

static void on_jobs_done(evutil_socket_t fd, short what, void *context)
{
	struct server *server = context;
	struct job *jobs = job_queue_take(&server->to_loop);

	for (struct job *job = job_pop(&jobs); job; job = job_pop(&jobs)) {
		if (job->kind == JOB_END)
			event_base_loopexit(server->base, NULL);
		clients_finish(job);
	}
}

static struct event *watch(struct server *server, int fd, short flags, event_callback_fn callback)
{
	struct event *event = mem_check(event_new(server->base, fd, (short)(EV_READ | flags), callback, server));

	event_add(event, NULL);
	return event;
}

static void run_loop(struct server *server, int ended_fd, int stop_fd)
{
	struct event *events[] = { watch(server, server->to_loop.fd, EV_PERSIST, on_jobs_done),
				   watch(server, ended_fd, 0, on_target_end), watch(server, stop_fd, 0, on_stop) };

	announce(server);
	event_base_dispatch(server->base);
	event_base_loopexit(server->base, &(struct timeval){ .tv_sec = FAREWELL_SECONDS });
	do
		event_base_loop(server->base, clients_busy(server->routes.clients) ? EVLOOP_ONCE : EVLOOP_NONBLOCK);
	while (clients_busy(server->routes.clients) && !event_base_got_exit(server->base));
	for (size_t i = 0; i < ARRAY_LEN(events); i++)
		event_free(events[i]);
}

struct error *server_run(struct server *server, struct recorder *recorder, int stop_fd)
{
	const struct server_options *options = server->routes.options;
	struct sampler sampler = { recorder, server->routes.metrics, &server->to_sampler, &server->to_renderer };
	struct renderer renderer = { { options->history, HISTORY_BYTES },
				     options->max_stacks,
				     &options->write,
				     &server->to_renderer,
				     &server->to_loop,
				     server->routes.pusher };
	pthread_t sampler_thread;
	pthread_t renderer_thread;

	if (renderer.pusher)
		TRY(pusher_start(renderer.pusher));
	int failure = pthread_create(&renderer_thread, NULL, renderer_run, &renderer);
	if (failure)
		return error_errno(failure, "cannot start the server's threads");
	failure = pthread_create(&sampler_thread, NULL, sampler_run, &sampler);
	if (failure) {
		job_queue_push(&server->to_renderer, job_create(JOB_END));
	} else {
		run_loop(server, recorder_ended_fd(recorder), stop_fd);
		on_stop(-1, 0, server);
		pthread_join(sampler_thread, NULL);
	}
	pthread_join(renderer_thread, NULL);
	history_deinit(&renderer.history);
	return failure ? error_errno(failure, "cannot start the server's threads") : NULL;
}

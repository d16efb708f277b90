#include "serve/clients.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>

struct client {
	struct clients *clients;
	struct bufferevent *stream; /* we hold a reference */
	struct evhttp_connection *connection; /* NULL until it is adopted */
	struct event *deadline;
	struct event *hang_up; /* while it waits for a job */
	struct evhttp_request *request; /* the same */
	struct job *job;
	size_t surplus; /* bytes that it has sent since its request */
	bool busy; /* it has asked for a profile */
};

struct clients {
	struct event_base *base;
	struct event *adoption;
	struct VEC(struct client *) list; /* oldest first */
};

static void stop_waiting(struct client *client)
{
	if (client->hang_up)
		event_free(TAKE(client->hang_up));
	if (client->job)
		client->job->client = NULL;
	client->job = NULL;
	client->request = NULL;
}

static void forget(struct client *client)
{
	struct clients *clients = client->clients;
	size_t kept = 0;

	vec_each (other, &clients->list) {
		if (*other != client)
			clients->list.items[kept++] = *other;
	}
	clients->list.len = kept;
	if (client->job)
		client->job->abandoned = true;
	/* When a connection fails, libevent leaves a request that was never answered to us. */
	if (client->request && !evhttp_request_get_connection(client->request))
		evhttp_request_free(client->request);
	stop_waiting(client);
	event_free(client->deadline);
	bufferevent_decref(client->stream);
	free(client);
}

static void on_close(struct evhttp_connection *connection, void *client)
{
	forget(client);
}

static void disconnect(struct client *client)
{
	struct evhttp_connection *connection = client->connection;

	evhttp_connection_set_closecb(connection, NULL, NULL);
	forget(client);
	evhttp_connection_free(connection);
}

static void on_give_up(evutil_socket_t fd, short what, void *client)
{
	disconnect(client);
}

/* EV_CLOSED would be simpler, but does not fire for a connection that was reset. */
static void on_readable(evutil_socket_t fd, short what, void *context)
{
	struct client *client = context;
	char bytes[1024];
	ssize_t size = recv(fd, bytes, sizeof(bytes), MSG_DONTWAIT);

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (size <= 0 || (client->surplus += (size_t)size) > CLIENTS_MAX_REQUEST_BYTES)
		disconnect(client);
}

/* libevent's own timeout starts again with every byte, so it would let a client trickle for ever. */
static void set_deadline(struct client *client, int seconds)
{
	evtimer_add(client->deadline, (&(struct timeval){ .tv_sec = seconds }));
}

static void adopt(struct client *client)
{
	void *connection = NULL;

	/* libevent 2.1 announces no connection before its request is whole. It is the argument of the stream's
	 * callbacks, and NULL if the connection has already gone. */
	bufferevent_getcb(client->stream, NULL, NULL, NULL, &connection);
	if (!connection) {
		forget(client);
		return;
	}
	client->connection = connection;
	evhttp_connection_set_closecb(connection, on_close, client);
	set_deadline(client, CLIENTS_REQUEST_SECONDS);
}

/* Past the limit the oldest idle connection goes, not the newest: otherwise idle ones could lock everyone out. */
static void on_adoption(evutil_socket_t fd, short what, void *context)
{
	struct clients *clients = context;

	for (size_t i = clients->list.len; i-- > 0;) {
		if (!clients->list.items[i]->connection)
			adopt(clients->list.items[i]);
	}
	for (size_t i = 0; i < clients->list.len && clients->list.len > CLIENTS_MAX_CONNECTIONS;) {
		if (clients->list.items[i]->busy)
			i++;
		else
			disconnect(clients->list.items[i]);
	}
}

static struct bufferevent *on_accept(struct event_base *base, void *context)
{
	struct clients *clients = context;
	struct client *client = mem_alloc(sizeof(*client));

	client->clients = clients;
	/* Otherwise libevent closes the socket first, and then stops watching a number that may be another thread's. */
	client->stream = mem_check(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
	client->deadline = mem_check(evtimer_new(base, on_give_up, client));
	bufferevent_incref(client->stream);
	vec_push(&clients->list, client);
	/* This runs before the loop next polls, so before any byte of the request is read. */
	event_active(clients->adoption, 0, 0);
	return client->stream;
}

struct clients *clients_create(struct event_base *base, struct evhttp *http)
{
	struct clients *clients = mem_alloc(sizeof(*clients));

	clients->base = base;
	clients->adoption = mem_check(event_new(base, -1, 0, on_adoption, clients));
	evhttp_set_bevcb(http, on_accept, clients);
	evhttp_set_max_headers_size(http, CLIENTS_MAX_REQUEST_BYTES);
	evhttp_set_max_body_size(http, CLIENTS_MAX_REQUEST_BYTES);
	return clients;
}

void clients_destroy(struct clients *clients)
{
	if (!clients)
		return;
	while (clients->list.len)
		forget(vec_last(&clients->list));
	event_free(clients->adoption);
	vec_free(&clients->list);
	free(clients);
}

size_t clients_busy(const struct clients *clients)
{
	size_t busy = 0;

	vec_each (client, &clients->list)
		busy += (*client)->busy;
	return busy;
}

void clients_wait_for(struct clients *clients, struct evhttp_request *request, struct job *job)
{
	vec_each (slot, &clients->list) {
		struct client *client = *slot;

		if (client->connection != evhttp_request_get_connection(request))
			continue;
		client->busy = true;
		client->request = request;
		client->job = job;
		job->client = client;
		event_del(client->deadline);
		/* libevent does not read while a request waits, so it would not notice. A client that has only closed
		 * its sending side looks the same, as it does to Go's server; it still gets the quick answers. */
		if (job->kind == JOB_WINDOW) {
			client->hang_up = mem_check(event_new(clients->base, bufferevent_getfd(client->stream),
							      EV_READ | EV_PERSIST, on_readable, client));
			event_add(client->hang_up, NULL);
		}
	}
}

void clients_finish(struct job *job)
{
	struct client *client = job->client;

	if (client) {
		struct evhttp_request *request = client->request;

		stop_waiting(client);
		set_deadline(client, CLIENTS_ANSWER_SECONDS);
		clients_answer(request, HTTP_OK, job->format.media_type, &job->answer);
	}
	job_destroy(job);
}

static void free_body(const void *bytes, size_t size, void *allocation)
{
	free(allocation);
}

void clients_answer(struct evhttp_request *request, int status, const char *media_type, struct byte_vec *body)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	struct byte_vec sent = *body;

	*body = (struct byte_vec){ 0 };
	if (!sent.len)
		vec_free(&sent);
	else if (evbuffer_add_reference(evhttp_request_get_output_buffer(request), sent.items, sent.len, free_body,
					sent.items) != 0)
		mem_exhausted();
	evhttp_add_header(headers, "Content-Type", media_type);
	evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
	evhttp_add_header(headers, "Cache-Control", "no-store");
	evhttp_add_header(headers, "Connection", "close");
	/* libevent knows no phrase for 429. */
	evhttp_send_reply(request, status, status == 429 ? "Too Many Requests" : NULL, NULL);
}

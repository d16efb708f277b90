/* flametap serve */
#include "base/clock.h"
#include "cli/command.h"
#include "cli/interrupts.h"
#include "cli/recording.h"
#include "cli/writers.h"
#include "serve/server.h"

struct serve_arguments {
	struct recording_arguments recording;
	struct server_options server;
};

static struct error *find_format(const char *name, struct job_format *format)
{
	const struct writer *writer = writer_by_name(name);

	if (!writer) {
		AUTO_FREE char *known = writer_list();

		return error_new("format: there is no such format; choose from %s", known);
	}
	*format = (struct job_format){ writer->write, writer->media_type, writer->gzipped };
	return NULL;
}

static struct error *parse_duration(const char *text, uint64_t *nanoseconds)
{
	return option_duration(NULL, text, nanoseconds);
}

static struct error *serve(const struct serve_arguments *arguments, const struct string_vec *operands,
			   struct recording *recording, struct interrupts *interrupts)
{
	AUTO(server) server = NULL;

	TRY(recording_prepare(recording, &arguments->recording, operands, false));
	TRY(server_create(&arguments->server, &server));
	TRY(interrupts_start(interrupts));
	recording->options.symbols.hurry = &interrupts->hurry;
	TRY(recording_start(recording));
	interrupts->command = recording->launch.pid;
	TRY(server_run(server, recording->recorder, interrupts->fd));
	recording_wait_for_command(recording, interrupts);
	return NULL;
}

static struct error *run_serve(void *context, const struct string_vec *operands, int *status)
{
	struct serve_arguments *arguments = context;
	CLEANUP(interrupts_deinit) struct interrupts interrupts = { 0 };
	CLEANUP(recording_deinit) struct recording recording = { 0 };

	arguments->server.write.lines = arguments->recording.options.symbols.lines;
	struct error *error = serve(arguments, operands, &recording, &interrupts);
	*status = error && !recording.launch.status ? EXIT_TROUBLE : recording.launch.status;
	error_report(error);
	return NULL;
}

#define AT(field) offsetof(struct server_options, field)

static const struct option_row server_rows[] = {
	{ "listen", 0, "ADDRESS:PORT", option_string, AT(listen),
	  "Where to serve. The default is 127.0.0.1:6060. An address beyond loopback needs --token-file." },
	{ "token-file", 0, "FILE", option_string, AT(token_file),
	  "Answer only requests that send the word in FILE as a bearer token." },
	{ "history", 0, "TIME", option_duration, AT(history),
	  "How far back / can look. The default is 5m. It is shorter when it would take more than 32 MiB." },
	{ "max-stacks", 0, "N", option_positive, AT(max_stacks),
	  "Fold the lightest stacks of each answer into their callers until N are left. Totals stay the same." },
	{ NULL },
};

static const struct option_row push_rows[] = {
	{ "otlp", 0, "URL", option_string, AT(push.endpoint.url),
	  "Also push profiles to an OpenTelemetry collector, over HTTP or HTTPS." },
	{ "otlp-interval", 0, "TIME", option_duration, AT(push.interval), "How often. The default is 10s." },
	{ "otlp-headers", 0, "FILE", option_string, AT(push.endpoint.headers_file),
	  "Send the lines of FILE, each 'Name: value', as headers." },
	{ "otlp-ca", 0, "FILE", option_string, AT(push.endpoint.authorities_file),
	  "Trust the certificates in this PEM file, in place of the system's." },
	{ "otlp-queue", 0, "SIZE", option_size, AT(push.queue_bytes),
	  "How much may wait for a collector that is down, before the oldest is dropped. The default is 32M." },
	{ NULL },
};

static const struct option_group groups[] = {
	{ "Server", server_rows, offsetof(struct serve_arguments, server) },
	{ "OpenTelemetry", push_rows, offsetof(struct serve_arguments, server) },
	RECORDING_OPTION_GROUPS(offsetof(struct serve_arguments, recording)),
	{ NULL },
};

static const struct serve_arguments defaults = {
	.server = { .listen = "127.0.0.1:6060",
		    .history = 300 * NS_PER_S,
		    .push = { .interval = 10 * NS_PER_S,
			      .queue_bytes = 32 << 20,
			      otlp_write_request,
			      otlp_read_answer },
		    .find_format = find_format,
		    .parse_duration = parse_duration },
};

const struct command serve_command = {
	.name = "serve",
	.summary = "Keep sampling, and serve profiles over HTTP",
	.usage = "-a [OPTION...]\n-p PID[,PID...] [OPTION...]\n--name GLOB [OPTION...]\n"
		 "--cgroup PATH [OPTION...]\n[OPTION...] -- COMMAND [ARGUMENT...]",
	.description =
		"It serves until Ctrl-C, or until the target ends:\n"
		"  /debug/pprof/profile?seconds=N   gzipped pprof for the next N seconds (30 by default, 300 at most)\n"
		"  /?last=30s&format=svg            the last minutes, by default as an HTML flame graph\n"
		"  /metrics, /healthz               counters in Prometheus's format, and a health check\n"
		"32 requests for profiles can be under way at once. A request's headers may take 8 KiB.\n",
	.examples =
		"  sudo flametap serve -a\n"
		"  go tool pprof 'http://127.0.0.1:6060/debug/pprof/profile?seconds=10'\n"
		"  sudo flametap serve -a --otlp https://collector:4318 --otlp-headers /etc/flametap.headers\n"
		"  sudo flametap serve -a --listen 0.0.0.0:6060 --token-file /etc/flametap.token --max-stacks 10000\n",
	.groups = groups,
	.runs_command = true,
	.defaults = &defaults,
	.arguments_size = sizeof(struct serve_arguments),
	.run = run_serve,
};

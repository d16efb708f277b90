/* flametap doctor: what this kernel and these privileges allow. */
#include "base/memory.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/command.h"
#include "cli/doctor_process.h"
#include "cli/recording.h"
#include "sources/bpf/requirements.h"

#include <sys/utsname.h>

static void print_row(const char *verdict, const char *name, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);

	printf("  %-8s %-18s %s\n", verdict, name, printable);
}

/* Returns true if none of them failed. */
static bool examine(const struct requirement *requirements, const char *failure, bool privileged)
{
	bool all_met = true;

	for (const struct requirement *requirement = requirements; requirement->name; requirement++) {
		if (requirement->needs_privileges && !privileged) {
			print_row("unknown", requirement->name, "cannot be tried without privileges");
			continue;
		}
		struct error *error = requirement->probe();

		print_row(error ? failure : "ok", requirement->name, error ? error->message : requirement->gives);
		all_met &= !error;
		error_destroy(error);
	}
	return all_met;
}

/* Starts a recording of this process, since only that shows that the kernel's verifier agrees. */
static bool examine_sampler(void)
{
	uint32_t self = (uint32_t)getpid();
	struct capture_options options = { .pids = { &self, 1 } };
	AUTO(recorder) recorder = NULL;
	struct error *error = recorder_start(&options, &recorder);

	if (error) {
		print_row("MISSING", "sampler", error->message);
		error_destroy(error);
		return false;
	}
	const char *why = recorder_why_basic(recorder);
	AUTO_FREE char *basic =
		mem_printf("the basic one, which copies stacks and has no waits or probes: %s", why ?: "");
	print_row(why ? "limited" : "ok", "sampler", why ? basic : "the full one, which walks stacks in the kernel");
	return true;
}

static void print_machine(void)
{
	struct utsname system = { 0 };
	long rate = requirements_kernel_setting("perf_event_max_sample_rate");

	uname(&system);
	printf("flametap " FLAMETAP_VERSION " on Linux %s (%s), %ld CPUs online", system.release, system.machine,
	       sysconf(_SC_NPROCESSORS_ONLN));
	if (rate)
		printf(", at most %s Hz", text_count((double)rate).text);
	putchar('\n');
}

static struct error *run_doctor(void *parsed, const struct string_vec *operands, int *status)
{
	struct capture_options *options = &((struct recording_arguments *)parsed)->options;

	if (operands->len)
		return error_new("doctor takes no arguments, but got '%s'", operands->items[0]);
	TRY(recorder_list_chosen(options, &options->pids));
	struct error *unprivileged = requirements_privileges();
	bool privileged = !unprivileged;

	error_destroy(unprivileged);
	print_machine();
	puts("\nNeeded to record:");
	bool ready = examine(requirements_essential, "MISSING", privileged) && examine_sampler();

	puts("\nOptional:");
	examine(requirements_optional, "limited", privileged);
	puts(ready ? "\nflametap can record here."
		   : "\nflametap cannot record until what is missing is mended. report, convert and diff work as it "
		     "is.");
	*status = !ready;
	vec_each (pid, &options->pids) {
		struct error *error = doctor_examine_process(*pid);

		if (error)
			return error;
	}
	return NULL;
}

static const struct option_row rows[] = {
	{ "pid", 'p', "PID[,PID...]", option_ids, offsetof(struct recording_arguments, options.pids),
	  "Also say which runtimes these processes hold, and what a recording will show." },
	{ NULL },
};

static const struct option_group groups[] = { { "Options", rows, 0 }, { "Options", choice_option_rows, 0 }, { NULL } };

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what this kernel and these privileges allow, and how to mend the rest",
	.usage = "[-p PID[,PID...]]",
	.description =
		"Checks each thing that recording needs, and changes nothing. The exit status is 0 if flametap can\n"
		"record here, and 1 if it cannot.\n",
	.examples = "  sudo flametap doctor\n"
		    "  sudo flametap doctor -p 812    will its Ruby methods have names?\n",
	.groups = groups,
	.arguments_size = sizeof(struct recording_arguments),
	.run = run_doctor,
};

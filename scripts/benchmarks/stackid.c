/* stackid OBJECT HZ COMMAND...: runs the command with the object's program on_event attached to its CPU clock. */
#include <bpf/libbpf.h>
#include <err.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "usage: stackid OBJECT HZ COMMAND...");
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.size = sizeof(clock),
		.sample_freq = strtoul(argv[2], NULL, 10),
		.freq = 1,
		.inherit = 1,
	};
	struct bpf_object *object = bpf_object__open(argv[1]);
	int event = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC), status;
	pid_t child;

	if (!object || event < 0 || bpf_object__load(object) ||
	    !bpf_program__attach_perf_event(bpf_object__find_program_by_name(object, "on_event"), event))
		err(2, "cannot attach %s", argv[1]);
	if (posix_spawnp(&child, argv[3], NULL, NULL, argv + 3, environ) || waitpid(child, &status, 0) < 0)
		errx(2, "cannot run %s", argv[3]);
	return status != 0;
}

/* with_bpf_times COMMAND...: while the command runs, the kernel adds up each BPF program's time in its fdinfo. */
#include <bpf/bpf.h>
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int counting = bpf_enable_stats(BPF_STATS_RUN_TIME);

	if (argc < 2 || counting < 0 || fcntl(counting, F_SETFD, 0) != 0)
		err(2, "cannot have BPF programs timed");
	execvp(argv[1], argv + 1);
	err(127, "%s", argv[1]);
}

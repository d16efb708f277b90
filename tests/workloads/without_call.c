/* without_call bpf|openat2|perf_event_open ENOSYS|EPERM COMMAND...: runs the command where that system call fails, as
 * it does in a kernel that was built without it, or in a container. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(1, "usage: without_call CALL ERROR COMMAND...");
	unsigned other = strcmp(argv[1], "openat2") == 0 ? SYS_openat2 : SYS_perf_event_open;
	unsigned call = strcmp(argv[1], "bpf") == 0 ? SYS_bpf : other;
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (strcmp(argv[2], "ENOSYS") == 0 ? ENOSYS : EPERM)),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(steps[0]), steps };

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
		execvp(argv[3], argv + 3);
	err(1, "cannot run %s", argv[3]);
}

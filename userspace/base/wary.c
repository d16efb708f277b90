#include "base/wary.h"

#include "base/clock.h"
#include "base/deputy.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

/* A slow mount must deliver this much within a deputy's patience. */
#define PIECE_SIZE ((size_t)256 << 10)
/* From Linux 6.8. Before, a new mount may get the numbers of one that is gone. */
#define WANT_UNIQUE_MOUNT 0x4000U
#define VERDICT_LIFE (60 * NS_PER_S)
enum { VERDICTS = 256, MOST_DESCRIPTORS = 1 << 16, ZFS_MAGIC = 0x2fc12fc1, BCACHEFS_MAGIC = 0xca451a4e };

/* Those without a block device that are local all the same. */
static const uint32_t local_types[] = { TMPFS_MAGIC,	   RAMFS_MAGIC,	       HUGETLBFS_MAGIC, OVERLAYFS_SUPER_MAGIC,
					BTRFS_SUPER_MAGIC, ZFS_MAGIC,	       BCACHEFS_MAGIC,	PROC_SUPER_MAGIC,
					SYSFS_MAGIC,	   CGROUP2_SUPER_MAGIC };

static struct {
	pthread_mutex_t lock;
	struct verdict {
		uint64_t device, mount, until;
		bool is_local;
	} of[VERDICTS];
	atomic_bool has_remote;
} verdicts;

struct packed_call {
	struct wary_call call;
	_Alignas(16) char output[];
};

static DEPUTY_CODE long make_call(const struct wary_call *call)
{
	return syscall(call->number, call->arguments[0], call->arguments[1], call->arguments[2], call->arguments[3],
		       call->arguments[4]);
}

static DEPUTY_CODE long make_packed_call(void *argument)
{
	struct packed_call *packed = argument;

	if (packed->call.size)
		packed->call.arguments[packed->call.output] = (long)packed->output;
	return make_call(&packed->call);
}

long wary_call(uint64_t risk, const struct wary_call *call)
{
	if (!risk)
		return make_call(call);
	size_t size = sizeof(struct packed_call) + call->size;
	AUTO_FREE struct packed_call *packed = mem_alloc(size);

	packed->call = *call;
	long result = deputy_run(
		&(struct deputy_task){ risk, make_packed_call, packed, size, .must_begin = call->number == SYS_close });
	if (result >= 0 && call->size)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		memcpy((void *)call->arguments[call->output], packed->output, call->size);
	return result;
}

static bool has_local_type(int fd, uint64_t device)
{
	struct statfs system = { 0 };

	wary_call(device, &(struct wary_call){ SYS_fstatfs, { fd, (long)&system }, 1, sizeof(system) });
	for (size_t i = 0; i < ARRAY_LEN(local_types); i++) {
		if ((uint32_t)system.f_type == local_types[i])
			return true;
	}
	return false;
}

uint64_t wary_risk_of(int fd)
{
	struct statx status;

	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | WANT_UNIQUE_MOUNT, &status) != 0 ||
	    status.stx_dev_major ||
	    (!S_ISREG(status.stx_mode) && !S_ISDIR(status.stx_mode) && !S_ISLNK(status.stx_mode)))
		return 0;
	struct verdict *slot = &verdicts.of[status.stx_dev_minor % VERDICTS];
	pthread_mutex_lock(&verdicts.lock);
	struct verdict verdict = *slot;
	pthread_mutex_unlock(&verdicts.lock);
	if (verdict.device != status.stx_dev_minor || verdict.mount != status.stx_mnt_id ||
	    verdict.until < clock_now()) {
		verdict = (struct verdict){ status.stx_dev_minor, status.stx_mnt_id, clock_now() + VERDICT_LIFE,
					    has_local_type(fd, status.stx_dev_minor) };
		pthread_mutex_lock(&verdicts.lock);
		*slot = verdict;
		pthread_mutex_unlock(&verdicts.lock);
	}
	if (verdict.is_local)
		return 0;
	verdicts.has_remote = true;
	return verdict.device;
}

static uint64_t known_risk_of(int fd)
{
	return verdicts.has_remote ? wary_risk_of(fd) : 0;
}

int wary_open(uint64_t risk, const char *path, int flags)
{
	return (int)wary_call(risk, &(struct wary_call){ SYS_openat, { AT_FDCWD, (long)path, flags } });
}

int wary_stat_at(int folder, const char *name, struct stat *status, int flags)
{
	uint64_t risk = known_risk_of(folder);
	struct wary_call call = { SYS_newfstatat, { folder, (long)name, (long)status, flags }, 2, sizeof(*status) };

	return risk ? (int)wary_call(risk, &call) : fstatat(folder, name, status, flags);
}

int wary_stat(int fd, struct stat *status)
{
	return wary_stat_at(fd, "", status, AT_EMPTY_PATH);
}

ssize_t wary_read(int fd, void *buffer, size_t size, uint64_t offset)
{
	uint64_t risk = known_risk_of(fd);
	size_t done = 0;

	while (done < size) {
		size_t piece = risk ? MIN(size - done, PIECE_SIZE) : size - done;
		char *to = (char *)buffer + done;
		struct wary_call call = { SYS_pread64, { fd, (long)to, (long)piece, (long)(offset + done) }, 1, piece };
		ssize_t got = risk ? wary_call(risk, &call) : pread(fd, to, piece, (off_t)(offset + done));

		if (got < 0 && errno != EINTR)
			return -1;
		if (got == 0)
			break;
		done += (size_t)MAX(got, 0);
	}
	return (ssize_t)done;
}

void wary_close(int fd)
{
	int code = errno;
	uint64_t risk = known_risk_of(fd);

	if (risk)
		wary_call(risk, &(struct wary_call){ SYS_close, { fd } });
	else
		close(fd);
	errno = code;
}

void wary_finish(void)
{
	int count = deputy_is_stuck() ? MIN(getdtablesize(), MOST_DESCRIPTORS) : 0;

	for (int fd = 0; fd < count; fd++)
		wary_close(fd);
}

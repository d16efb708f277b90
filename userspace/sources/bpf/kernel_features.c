#include "sources/bpf/kernel_features.h"

#include "base/memory.h"
#include "base/vec.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/btf.h>
#include <sys/utsname.h>

enum feature_kind { FEATURE_PROGRAM, FEATURE_MAP, FEATURE_HELPER };

struct feature {
	enum feature_kind kind;
	int id;
	const char *enumerator, *name;
};

#define FEATURE(kind, id, name)                                                                                        \
	{                                                                                                              \
		kind, id, #id, name                                                                                    \
	}

static const struct feature features[] = {
	FEATURE(FEATURE_PROGRAM, BPF_PROG_TYPE_PERF_EVENT, "perf_event programs (CONFIG_BPF_EVENTS)"),
	FEATURE(FEATURE_MAP, BPF_MAP_TYPE_RINGBUF, "the BPF ring buffer (Linux 5.8)"),
	FEATURE(FEATURE_HELPER, BPF_FUNC_get_current_task_btf, "bpf_get_current_task_btf (Linux 5.11)"),
	FEATURE(FEATURE_HELPER, BPF_FUNC_task_pt_regs, "bpf_task_pt_regs (Linux 5.15)"),
	FEATURE(FEATURE_HELPER, BPF_FUNC_loop, "bpf_loop (Linux 5.17)"),
};

static struct error *name_missing(bool (*has)(const struct feature *, const void *), const void *context)
{
	AUTO_VEC struct byte_vec missing = { 0 };
	struct utsname system = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(features); i++) {
		if (has(&features[i], context))
			continue;
		vec_append(&missing, ", ", missing.len ? 2 : 0);
		vec_append(&missing, features[i].name, strlen(features[i].name));
	}
	if (!missing.len)
		return NULL;
	uname(&system);
	return error_new("Linux %s lacks %.*s: use a distribution's kernel of version 6.1 or later", system.release,
			 (int)missing.len, missing.items);
}

/* sysfs gives a page at a time. */
static bool read_fully(int fd, void *buffer, size_t size, off_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, (char *)buffer + done, size - done, offset + (off_t)done);

		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

/* Only the strings: libbpf would take ten times as long to index the types. */
static struct error *read_btf_strings(struct byte_vec *strings)
{
	AUTO_CLOSE int fd = open(KERNEL_BTF_PATH, O_RDONLY | O_CLOEXEC);
	struct btf_header header;

	if (fd < 0 && errno == ENOENT && access("/sys/kernel", F_OK) != 0)
		return error_new(
			"the kernel's BTF cannot be read, since /sys is not mounted: mount -t sysfs sysfs /sys");
	if (fd < 0 && errno == ENOENT)
		return error_new("this kernel has no BTF at " KERNEL_BTF_PATH ": use one built with "
				 "CONFIG_DEBUG_INFO_BTF=y, as Debian's, Ubuntu's and Fedora's are");
	if (fd < 0)
		return error_errno(errno, "cannot open " KERNEL_BTF_PATH);
	if (read_fully(fd, &header, sizeof(header), 0) && header.magic == BTF_MAGIC && header.str_len) {
		vec_resize(strings, header.str_len);
		if (read_fully(fd, strings->items, strings->len, (off_t)header.hdr_len + header.str_off))
			return NULL;
	}
	return error_new(KERNEL_BTF_PATH " does not hold BTF: unmount whatever hides the kernel's own");
}

static bool is_declared(const struct feature *feature, const void *context)
{
	const struct byte_vec *strings = context;

	return memmem(strings->items, strings->len, feature->enumerator, strlen(feature->enumerator) + 1);
}

struct error *kernel_features_declared(void)
{
	AUTO_VEC struct byte_vec strings = { 0 };

	TRY(read_btf_strings(&strings));
	return name_missing(is_declared, &strings);
}

/* A negative result means that libbpf could not tell, which is no reason to blame the kernel. */
static bool is_usable(const struct feature *feature, const void *context)
{
	if (feature->kind == FEATURE_PROGRAM)
		return libbpf_probe_bpf_prog_type(feature->id, NULL) != 0;
	if (feature->kind == FEATURE_MAP)
		return libbpf_probe_bpf_map_type(feature->id, NULL) != 0;
	return libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, feature->id, NULL) != 0;
}

struct error *kernel_features_usable(void)
{
	return name_missing(is_usable, NULL);
}

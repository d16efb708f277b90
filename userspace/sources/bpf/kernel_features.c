#include "sources/bpf/kernel_features.h"

#include "base/memory.h"
#include "sources/bpf/kernel_types.h"

#include <bpf/libbpf.h>
#include <sys/utsname.h>

enum feature_kind { FEATURE_PROGRAM, FEATURE_MAP, FEATURE_OTHER };

struct feature {
	enum feature_need need;
	enum feature_kind kind;
	int id;
	const char *in_btf, *name;
};

#define FEATURE(need, kind, id, name)                                                                                  \
	{                                                                                                              \
		need, kind, id, #id, name                                                                              \
	}

static const struct feature features[] = {
	FEATURE(NEED_BASIC, FEATURE_PROGRAM, BPF_PROG_TYPE_PERF_EVENT, "perf_event programs (CONFIG_BPF_EVENTS)"),
	FEATURE(NEED_BASIC, FEATURE_MAP, BPF_MAP_TYPE_RINGBUF, "the BPF ring buffer (Linux 5.8)"),
	{ NEED_BASIC, FEATURE_OTHER, 0, "bpf_prog_test_run_raw_tp", "programs that run on request (Linux 5.10)" },
	{ NEED_FULL, FEATURE_OTHER, 0, "BPF_FUNC_task_pt_regs", "bpf_task_pt_regs (Linux 5.15)" },
	{ NEED_FULL, FEATURE_OTHER, 0, "BPF_FUNC_loop", "bpf_loop (Linux 5.17)" },
	{ NEED_FULL, FEATURE_OTHER, 0, "BPF_FUNC_copy_from_user_task", "bpf_copy_from_user_task (Linux 5.18)" },
	{ NEED_FULL, FEATURE_OTHER, 0, "bpf_mem_alloc", "maps that grow in an interrupt (Linux 6.1)" },
	{ NEED_MAPPINGS, FEATURE_OTHER, 0, "mm_mt", "a maple tree of mappings (Linux 6.1)" },
};

/* A bit for each feature. */
static unsigned undeclared;

static char *name_missing(unsigned missing, enum feature_need need)
{
	struct byte_vec names = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(features); i++) {
		if (features[i].need != need || !(missing >> i & 1))
			continue;
		vec_append(&names, ", ", names.len ? 2 : 0);
		vec_append(&names, features[i].name, strlen(features[i].name));
	}
	if (names.len)
		vec_push(&names, 0);
	return (char *)names.items;
}

static struct error *refuse_if_missing(unsigned missing)
{
	AUTO_FREE char *names = name_missing(missing, NEED_BASIC);
	struct utsname system = { 0 };

	uname(&system);
	return names ? error_new("Linux %s lacks %s: use a distribution's kernel of version 5.10 or later",
				 system.release, names)
		     : NULL;
}

struct error *kernel_features_declared(void)
{
	AUTO_VEC struct byte_vec strings = { 0 };

	TRY(kernel_types_read(&strings, NULL));
	undeclared = 0;
	for (size_t i = 0; i < ARRAY_LEN(features); i++) {
		char whole[64] = "";

		snprintf(whole + 1, sizeof(whole) - 1, "%s", features[i].in_btf);
		if (!memmem(strings.items, strings.len, whole, strlen(whole + 1) + 2))
			undeclared |= 1U << i;
	}
	return refuse_if_missing(undeclared);
}

char *kernel_features_missing(enum feature_need need)
{
	return name_missing(undeclared, need);
}

/* A negative result means that libbpf could not tell, which is no reason to blame the kernel. */
static bool is_usable(const struct feature *feature)
{
	if (feature->kind == FEATURE_PROGRAM)
		return libbpf_probe_bpf_prog_type(feature->id, NULL) != 0;
	if (feature->kind == FEATURE_MAP)
		return libbpf_probe_bpf_map_type(feature->id, NULL) != 0;
	return true;
}

struct error *kernel_features_usable(void)
{
	unsigned missing = 0;

	for (size_t i = 0; i < ARRAY_LEN(features); i++)
		missing |= (unsigned)!is_usable(&features[i]) << i;
	return refuse_if_missing(missing);
}

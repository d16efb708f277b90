#include "replay/kernel.h"

#include "base/safe_open.h"
#include "base/text.h"
#include "elf/elf_file.h"
#include "symbols/kernel/snapshot.h"
#include "symbols/names.h"

#include <fcntl.h>

enum { NOTE_BUILD_ID = 3, MOST_SPANS = 1 << 16 };

void recorded_kernel_deinit(struct recorded_kernel *kernel)
{
	vec_free(&kernel->modules);
	vec_free(&kernel->generated);
	vec_free(&kernel->running_modules);
	kallsyms_destroy(kernel->symbols);
	kernel_symbols_destroy(kernel->running);
	table_deinit(&kernel->frames);
}

/* From "/lib/modules/.../nf-nat.ko.xz" or "[nf_nat]". */
static string_id module_name(struct profile *profile, const char *path)
{
	const char *file = basename(path);

	file += *file == '[';
	AUTO_FREE char *name = mem_copy(file, strcspn(file, ".]"));

	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	return profile_add_string(profile, name);
}

void recorded_kernel_map(struct recorded_kernel *kernel, const struct binary_name *name, uint64_t start, uint64_t size,
			 uint64_t offset)
{
	struct profile *profile = kernel->binaries->reading->profile;
	const char *path = profile_string(profile, name->path);

	if (text_starts_with(path, PERF_KERNEL_PATH)) {
		kernel->anchor = profile_add_string(profile, path + strlen(PERF_KERNEL_PATH));
		kernel->anchor_address = offset;
		kernel->build_id = name->build_id;
	} else if (kernel->modules.len < MOST_SPANS && !kernel->was_sought) {
		vec_push(&kernel->modules, { start, size, module_name(profile, path) });
	}
}

/* The newest comes last, and wins. */
void recorded_kernel_add_code(struct recorded_kernel *kernel, uint64_t start, uint64_t size, string_id name)
{
	if (kernel->generated.len == MOST_SPANS)
		kernel->generated.len = 0;
	vec_push(&kernel->generated, { start, size, name });
}

static struct build_id running_build_id(void)
{
	uint8_t notes[4096];
	AUTO_CLOSE int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	ssize_t size = read(fd, notes, sizeof(notes));

	for (struct cursor rest = cursor_over(notes, size > 0 ? (size_t)size : 0); cursor_left(&rest);) {
		uint64_t owner_size = cursor_u32(&rest);
		uint64_t id_size = cursor_u32(&rest);
		uint32_t type = cursor_u32(&rest);
		const char *owner = cursor_take(&rest, (owner_size + 3) & ~3ULL);
		const uint8_t *id = cursor_take(&rest, (id_size + 3) & ~3ULL);

		if (!rest.failed && type == NOTE_BUILD_ID && owner_size == sizeof("GNU") &&
		    memcmp(owner, "GNU", owner_size) == 0)
			return build_id_from_bytes(id, id_size);
	}
	return (struct build_id){ 0 };
}

/* 0 if the list lacks it, or hides its addresses. */
static uint64_t address_in(const char *path, const char *symbol)
{
	AUTO_CLOSE int located = safe_locate(-1, path);
	int fd = safe_reopen(located);
	FILE *list = fd < 0 ? NULL : mem_check(fdopen(fd, "r"));
	AUTO_FREE char *ending = mem_printf(" %s\n", symbol);
	uint64_t address = 0;
	char line[1024];

	while (list && fgets(line, sizeof(line), list)) {
		if (text_ends_with(line, ending)) {
			address = strtoull(line, NULL, 16);
			break;
		}
	}
	if (list)
		fclose(list);
	return address;
}

static bool use_list(struct recorded_kernel *kernel, const char *path, bool may_have_moved)
{
	uint64_t address = address_in(path, profile_string(kernel->binaries->reading->profile, kernel->anchor));

	if (!address || !kernel->anchor_address || (address != kernel->anchor_address && !may_have_moved))
		return false;
	kernel->shift = address - kernel->anchor_address;
	kernel->symbols = kallsyms_create(path);
	return true;
}

/* Without a build ID, only the same release at the same random address is taken for the same kernel. */
static void seek(struct recorded_kernel *kernel)
{
	const struct binaries *binaries = kernel->binaries;
	string_id path = profile_add_string(binaries->reading->profile, PERF_KERNEL_PATH);
	const struct perf_build_id *listed = table_get(&binaries->recording->build_ids, &path);
	const struct perf_build_id *id = kernel->build_id.size || !listed ? &kernel->build_id : listed;
	bool has_id = id->size >= 2;
	bool is_running = has_id ? binaries_id_matches(id, running_build_id().hex) : binaries_are_local(binaries, true);
	AUTO_FREE char *cached = binaries_cached_path(id, "kallsyms");

	kernel->was_sought = true;
	kernel->frames = TABLE(uint64_t, uint32_t);
	spans_sort(&kernel->modules);
	if (is_running && use_list(kernel, "/proc/kallsyms", has_id)) {
		kernel->running = kernel_symbols_create("/proc");
		kernel_snapshot_list_modules("/proc/modules", &kernel->running_modules);
	} else if (!use_list(kernel, cached, true)) {
		reading_warn(binaries->reading, "its kernel's functions have no names: %s",
			     is_running ? "the kernel shows its addresses only to root, or has been restarted"
					: "this is not known to be the same kernel, and perf's cache in ~/.debug lacks "
					  "that one");
	}
}

/* A module is named only if it is still loaded in the same place. */
static const char *name_in_module(struct recorded_kernel *kernel, const struct span *module, uint64_t address)
{
	const struct span *now = spans_find(&kernel->running_modules, module->start);

	if (!now || kernel->shift || now->start != module->start)
		return NULL;
	struct kernel_symbol symbol = kernel_symbols_find(kernel->running, address, 0, true);
	const char *name = profile_string(kernel->binaries->reading->profile, (string_id)module->value);
	return symbol.name && strcmp(symbol.owner, name) == 0 ? symbol.name : NULL;
}

static uint32_t add_frame(const struct recorded_kernel *kernel, const char *raw, const char *owner, uint64_t offset)
{
	struct profile *profile = kernel->binaries->reading->profile;
	AUTO_FREE char *module = mem_printf("[%s]", owner);
	AUTO_FREE char *name = raw ? names_display(raw, kernel->binaries->options) : mem_string(module);
	struct frame frame = { profile_add_string(profile, name), profile_add_string(profile, module),
			       .kind = FRAME_KERNEL };

	if (offset && kernel->binaries->options->addresses) {
		frame.mapping = MAPPING_OWN;
		frame.address = offset;
	}
	return profile_add_frame(profile, &frame);
}

/* Generated code comes and goes, so its names are not kept. */
uint32_t recorded_kernel_frame(struct recorded_kernel *kernel, uint64_t address)
{
	const struct profile *profile = kernel->binaries->reading->profile;

	if (!kernel->was_sought)
		seek(kernel);
	const uint32_t *known = table_get(&kernel->frames, &address);
	if (known)
		return *known;
	const char *raw = kernel->symbols ? kallsyms_find(kernel->symbols, address + kernel->shift, true) : NULL;
	for (size_t i = raw ? 0 : kernel->generated.len; i-- > 0;) {
		const struct span *code = &kernel->generated.items[i];
		const char *name = profile_string(profile, (string_id)code->value);

		if (address - code->start < code->size)
			return add_frame(kernel, name, text_starts_with(name, "bpf_") ? "bpf" : "kernel", 0);
	}
	const struct span *module = raw ? NULL : spans_find(&kernel->modules, address);
	uint32_t frame = module ? add_frame(kernel, name_in_module(kernel, module, address),
					    profile_string(profile, (string_id)module->value), 0)
				: add_frame(kernel, raw, "kernel",
					    raw ? address + kernel->shift - kallsyms_base(kernel->symbols) : 0);
	*(uint32_t *)table_put(&kernel->frames, &address, NULL) = frame;
	return frame;
}

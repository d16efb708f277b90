/* Any bytes as a mapped file: headers, symbol tables, stubs, DWARF, compressed sections, links and the demanglers. */
#include "elf/elf_file.h"
#include "symbols/symbolizer.h"

#include <sys/mman.h>

#define PROBES 24

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void remember(void *context, const char *name, const char *raw_name, uint64_t offset)
{
	struct u64_vec *offsets = context;

	if (!name[0] || !raw_name[0])
		abort();
	if (offsets->len < PROBES)
		vec_push(offsets, offset);
}

static void add_code_offsets(struct file *file, struct u64_vec *offsets)
{
	AUTO(elf_file) elf = file_open_elf(file);

	vec_push(offsets, 0);
	if (!elf)
		return;
	vec_each (section, &elf->sections)
		for (uint64_t i = 0; (section->header.sh_flags & SHF_EXECINSTR) && i < PROBES && offsets->len < 128;
		     i++)
			vec_push(offsets, section->header.sh_offset + section->header.sh_size * i / PROBES);
}

static void check_frames(const struct profile *profile, const struct u32_vec *frames)
{
	if (!frames->len)
		abort();
	for (size_t i = 0; i < frames->len; i++) {
		const struct frame *frame = profile_frame(profile, frames->items[i]);

		if (!frame->name || frame->inlined != (i > 0))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct symbol_options options = { .lines = true, .signatures = size % 2 };
	AUTO_CLOSE int fd = memfd_create("input", MFD_CLOEXEC);

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	struct file *file = file_create(fd, "/nonexistent/input", NULL, false);
	struct symbolizer *symbolizer = symbolizer_create(&options);
	AUTO(profile) profile = profile_create();
	AUTO_VEC struct u64_vec offsets = { 0 };
	AUTO_VEC struct u32_vec frames = { 0 };

	symbolizer_each_function(symbolizer, file, remember, &offsets);
	add_code_offsets(file, &offsets);
	for (size_t i = 0; i < offsets.len; i++) {
		frames.len = 0;
		symbolizer_user(symbolizer, file, offsets.items[i], profile, &frames);
		check_frames(profile, &frames);
		if (i == offsets.len / 2)
			symbolizer_trim_to(symbolizer, 0, 0);
	}
	symbolizer_destroy(symbolizer);
	file_release(file);
	return 0;
}

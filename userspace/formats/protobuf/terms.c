#include "formats/protobuf/terms.h"

#include "base/text.h"

const char *terms_type_of_metric(const struct profile *profile, const char *metric)
{
	const char *mode = profile_string(profile, profile->info.mode);

	if (strcmp(metric, METRIC_TIME) == 0)
		return strcmp(mode, "off-cpu") == 0 ? "off_cpu" : strcmp(mode, "wall") == 0 ? "wall" : "cpu";
	if (strcmp(metric, METRIC_BYTES) == 0)
		return "alloc_space";
	if (strcmp(metric, METRIC_HELD) == 0)
		return "inuse_space";
	return strcmp(metric, METRIC_ALLOCATIONS) == 0 ? "alloc_objects" : metric;
}

const char *terms_metric_of_type(const struct reading *reading, const char *type, enum unit unit)
{
	const char *wanted = reading->request->metric;

	if (wanted && strcmp(wanted, type) == 0)
		return type;
	if (unit == UNIT_NANOSECONDS && (!*type || strcmp(type, "cpu") == 0 || strcmp(type, "wall") == 0))
		return METRIC_TIME;
	if (unit == UNIT_BYTES && strcmp(type, "alloc_space") == 0)
		return METRIC_BYTES;
	if (unit == UNIT_COUNT && strcmp(type, "alloc_objects") == 0)
		return METRIC_ALLOCATIONS;
	return *type ? type : unit == UNIT_COUNT ? METRIC_SAMPLES : "value";
}

static bool shares_location(const struct profile *profile, uint32_t caller, uint32_t callee)
{
	const struct frame *outer = profile_frame(profile, caller);
	const struct frame *inner = profile_frame(profile, callee);

	return inner->inlined && !inner->mapping && inner->module == outer->module &&
	       inner->build_id == outer->build_id;
}

size_t terms_location_start(const struct profile *profile, struct stack stack, size_t end)
{
	size_t start = end - 1;

	while (start && shares_location(profile, stack.frames[start - 1], stack.frames[start]))
		start--;
	return start;
}

string_id terms_name_address(struct profile *profile, string_id path, const struct profile_mapping *range,
			     uint64_t address)
{
	const char *module = basename(profile_string(profile, path));
	unsigned long long offset = address - range->start + range->offset;
	AUTO_FREE char *name = *module ? mem_printf("[%s+0x%llx]", module, offset)
				       : mem_printf("[0x%llx]", (unsigned long long)address);

	return profile_add_string(profile, name);
}

/* To pprof, a mapping without a range means that the addresses are those of the symbols. Only in our files does that
 * go for the kernel too, and is 0 an address. */
void terms_set_address(struct profile *profile, const struct profile_mapping *range, uint64_t address, bool is_ours,
		       struct frame *frame)
{
	frame->mapping = profile_add_mapping(profile, range);
	if (!is_ours && frame->mapping <= MAPPING_OWN)
		frame->mapping = frame->kind == FRAME_KERNEL ? MAPPING_NONE : MAPPING_OWN;
	if (!is_ours && !address)
		frame->mapping = MAPPING_NONE;
	frame->address = frame->mapping ? address : 0;
}

char *terms_valid_text(const char *text)
{
	struct byte_vec valid = { 0 };

	while (*text) {
		const char *start = text;

		if (text_next(&text) == TEXT_REPLACEMENT)
			vec_append(&valid, TEXT_REPLACEMENT_UTF8, strlen(TEXT_REPLACEMENT_UTF8));
		else
			vec_append(&valid, start, (size_t)(text - start));
	}
	vec_push(&valid, '\0');
	return valid.items;
}

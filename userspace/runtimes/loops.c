#include "runtimes/loops.h"

#include "runtimes/references.h"

static struct span_of_code function_at(const struct elf_file *elf, const struct function_ranges *functions,
				       uint64_t address)
{
	uint64_t offset;
	const struct function_range *found =
		elf_file_offset(elf, address, &offset) ? function_ranges_find(functions, offset) : NULL;

	return found ? (struct span_of_code){ address - (offset - found->start), found->size }
		     : (struct span_of_code){ 0 };
}

struct whole_function whole_function_at(struct elf_file *elf, const struct function_ranges *functions, uint64_t address)
{
	struct whole_function whole = { function_at(elf, functions, address) };
	AUTO_VEC struct references references = references_at(elf, whole.hot.start, whole.hot.size);

	vec_each (each, &references) {
		if (each->kind == REFERS_BY_BRANCH)
			whole.cold = function_at(elf, functions, each->value);
	}
	return whole;
}

static bool is_loop(const struct placing *placing, size_t native)
{
	const struct loop_recognition *found = (const struct loop_recognition *)placing->found;

	return found && whole_function_holds(&found->loop, placing->addresses[native]);
}

static bool ends_in_loop(const struct run *run)
{
	return run->first->tag != TAG_JIT_FRAME && run->end->tag == TAG_LOOP;
}

/* Other runs, such as those of generated code, come before these or after them. */
void loops_place(const struct placing *placing)
{
	struct run *first = placing->runs, *end = first + placing->count;

	while (first < end && !ends_in_loop(first))
		first++;
	while (first < end && !ends_in_loop(end - 1))
		end--;
	if (first == end)
		return;
	struct run *last = end - 1;
	enum loop_end how = last->end->position;
	bool has_loop = how == LOOP_BEGAN || how == LOOP_GOES_ON;

	placing_pair(placing, first, (size_t)(last - first) + has_loop, 0, placing->depth,
		     placing->is_whole && how != LOOP_GOES_ON, is_loop);
	if (how == LOOP_NONE)
		last->native = last > first ? last[-1].native : placing_innermost(placing, 0);
	else if (how == LOOP_ELSEWHERE)
		last->native = placing->depth - placing->is_whole;
}

#include "sources/bpf/probes/exits.h"

#include "arch/arch.h"
#include "base/table.h"
#include "elf/bytes.h"
#include "elf/symbols.h"
#include "symbols/plt.h"

/* The largest allocators have a tenth of this. */
#define MOST_BYTES (256 << 10)
#define LONGEST_RUN (64 << 10)

struct search {
	struct elf_file *elf;
	const struct function_ranges *functions;
	struct exits *exits;
	struct plt *plt;
	struct u64_vec pending;
	struct table bytes; /* the offset of each that was decoded -> bool: an instruction begins there */
};

/* A library may call its own functions through stubs. False for a stub that leads anywhere else. */
static bool pass_stub(const struct search *search, uint64_t *target)
{
	struct plt_target stub;
	struct elf_symbol symbol;
	uint64_t address;

	if (!elf_file_address(search->elf, *target, &address) || !plt_find(search->plt, address, &stub))
		return true;
	return stub.name && elf_symbol_find(search->elf, stub.name, &symbol) &&
	       elf_file_offset(search->elf, symbol.address, target);
}

/* False if another instruction has one of them. */
static bool claim_bytes(struct search *search, uint64_t from, uint64_t until)
{
	bool is_new = true;

	for (uint64_t at = from; is_new && at < until; at++)
		*(bool *)table_put(&search->bytes, &at, &is_new) = at == from;
	return is_new && search->bytes.len < MOST_BYTES;
}

/* Where the end of the function is known, it goes on to there, which also finds the cases of a switch. */
static bool follow(struct search *search, uint64_t start)
{
	const struct function_range *function = function_ranges_find(search->functions, start);
	uint64_t size = function ? function->start + function->size - start : LONGEST_RUN;
	AUTO_BYTES struct elf_bytes bytes = elf_bytes_at_offset(search->elf, start, size < MOST_BYTES ? size : 0);
	struct cursor code = elf_bytes_cursor(&bytes);

	while (cursor_left(&code)) {
		uint64_t at = start + code.at;
		const bool *is_start = table_get(&search->bytes, &at);

		if (is_start)
			return *is_start;
		struct branch branch = arch_of(search->elf)->decode_branch(&code, at);
		bool has_target = branch.kind == BRANCH_ALWAYS || branch.kind == BRANCH_SOMETIMES;
		if (branch.kind == BRANCH_UNKNOWN || !claim_bytes(search, at, start + code.at))
			return false;
		if (has_target && pass_stub(search, &branch.target))
			vec_push(&search->pending, branch.target);
		else if (branch.kind == BRANCH_ALWAYS || branch.kind == BRANCH_BY_SLOT)
			vec_push(&search->exits->departures, at);
		else if (branch.kind == BRANCH_RETURN)
			vec_push(&search->exits->returns, at);
		if (!function && branch.kind != BRANCH_NONE && branch.kind != BRANCH_SOMETIMES)
			return true;
	}
	return function && bytes.size == size;
}

void exits_find(struct elf_file *elf, const struct function_ranges *functions, uint64_t entry, struct exits *exits)
{
	struct search search = { elf, functions, exits, plt_create(elf), .bytes = TABLE(uint64_t, bool) };
	bool is_sound = arch_of(elf) == arch_of_host() && arch_of_host()->decode_branch;

	vec_push(&search.pending, entry);
	while (is_sound && search.pending.len) {
		uint64_t start = search.pending.items[--search.pending.len];
		const bool *is_start = table_get(&search.bytes, &start);

		is_sound = is_start ? *is_start : follow(&search, start);
	}
	if (!is_sound)
		exits_deinit(exits);
	plt_destroy(search.plt);
	vec_free(&search.pending);
	table_deinit(&search.bytes);
}

void exits_deinit(struct exits *exits)
{
	vec_free(&exits->returns);
	vec_free(&exits->departures);
}

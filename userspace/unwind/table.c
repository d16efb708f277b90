#include "unwind/table.h"

#include "arch/arch.h"
#include "elf/debug_files.h"
#include "runtimes/own_table.h"
#include "unwind/cfi_rows.h"
#include "unwind/gaps.h"

struct building {
	struct elf_file *elf;
	struct row_writer writer;
	struct function_ranges throwers;
	size_t damaged;
};

/* `holder` is the file that has the section. */
static void write_cfi(struct building *building, struct elf_file *holder, enum cfi_section section)
{
	AUTO_CFI struct cfi cfi;

	cfi_read(&cfi, building->elf, holder, section);
	building->damaged += cfi.damaged + cfi_write_rows(&cfi, building->elf, &building->writer, &building->throwers);
}

/* The symbolizer warns of a debug file that cannot be used. */
static bool write_separate_cfi(struct building *building, const struct string_vec *debug_dirs, const atomic_bool *hurry)
{
	AUTO(debug_places) places = debug_places_create_quietly(debug_dirs, hurry);
	struct debug_search search = debug_files_find(places, building->elf);
	AUTO(elf_file) debug = search.found;

	error_destroy(search.problem);
	if (!debug || !elf_file_debug_section(debug, "frame"))
		return false;
	write_cfi(building, debug, CFI_DEBUG_FRAME);
	return true;
}

struct error *unwind_table_build(struct elf_file *elf, const struct string_vec *debug_dirs, const atomic_bool *hurry,
				 struct unwind_table *table)
{
	struct building building = { elf };

	*table = (struct unwind_table){ 0 };
	if (!elf || arch_of(elf) != arch_of_host())
		return error_new("it is not an ELF file for this machine");
	rows_init(&building.writer, table);
	bool has_own = own_table_write_rows(elf, &building.writer);

	write_cfi(&building, elf, CFI_EH_FRAME);
	/* A language's own table says more than the .debug_frame that repeats it. */
	if (!has_own)
		write_cfi(&building, elf, CFI_DEBUG_FRAME);
	AUTO_VEC struct function_ranges gaps = gaps_find(elf, &table->rows);

	if (!has_own && debug_dirs && gaps_hold_functions(&gaps) && !elf_file_debug_section(elf, "frame") &&
	    write_separate_cfi(&building, debug_dirs, hurry)) {
		vec_free(&gaps);
		gaps = gaps_find(elf, &table->rows);
	}
	gaps_write_rows(elf, &gaps, &building.throwers, &building.writer);
	rows_deinit(&building.writer);
	vec_free(&building.throwers);
	if (!building.damaged)
		return NULL;
	return error_new("its unwind information is damaged in %zu place%s", building.damaged,
			 building.damaged == 1 ? "" : "s");
}

void unwind_table_trace(struct byte_vec code, uint32_t start, struct unwind_table *table)
{
	struct bare_code excerpt = {
		.runs = { &(struct function_range){ start, (uint32_t)code.len }, 1 },
		.bytes = code,
		.functions = &(struct u32_vec){ 0 },
		.is_generated = arch_native.is_generated(cursor_over(code.items, code.len)),
		.is_excerpt = true,
	};
	struct row_writer writer;

	rows_init(&writer, table);
	arch_native.trace(&excerpt, &writer);
	rows_end_layer(&writer);
	rows_deinit(&writer);
}

uint32_t unwind_table_stripe(const struct unwind_table *table, struct unwind_stripe *stripes)
{
	const struct unwind_rows *rows = &table->rows;
	uint32_t count = unwind_stripe_count((uint32_t)rows->len), shift = 0, row = 0;

	while (shift < 31 && vec_last(rows).start >> shift >= count)
		shift++;
	for (uint64_t i = 0; i < count; i++) {
		row += row + 1 < rows->len && rows->items[row + 1].start == i << shift;
		stripes[i].first = row;
		while (row + 1 < rows->len && (i + 1 == count || rows->items[row + 1].start >> shift <= i))
			row++;
		stripes[i].count = row - stripes[i].first + 1;
	}
	return shift;
}

void unwind_table_deinit(struct unwind_table *table)
{
	vec_free(&table->rows);
	vec_free(&table->rules);
}

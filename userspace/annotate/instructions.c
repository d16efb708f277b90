#include "annotate/instructions.h"

#include "arch/arch.h"
#include "base/library.h"
#include "base/text.h"
#include "elf/bytes.h"
#include "symbols/sources.h"

#include <capstone/capstone.h>
#include <inttypes.h>

#define QUOTED(number) #number
#define LIBRARY(major) "libcapstone.so." QUOTED(major)

enum { MOST_CODE_BYTES = 1 << 20, MOST_INSTRUCTION_BYTES = 16 };

struct disassembly {
	struct {
#define FUNCTION LIBRARY_POINTER
#include "annotate/capstone.def"
#undef FUNCTION
	} call;
	csh handle;
	cs_insn *decoded;
	const struct arch *arch; /* or NULL */
	size_t least_size; /* of an instruction */

	struct programs *programs;
	const struct recorded_program *program;
	const struct frame *function;
	const struct hit *hit, *hits_end;
	struct listings *listings;
	struct code_listing *listing;
};

struct extent {
	uint64_t start, size;
};

static struct error *start_capstone(struct disassembly *work, const struct elf_file *elf)
{
	static const char *const names[] = {
#define FUNCTION LIBRARY_NAME
#include "annotate/capstone.def"
#undef FUNCTION
	};
	uint16_t machine = elf->header.e_machine;
	bool is_x86 = machine == EM_X86_64 || machine == EM_386;

	if (!is_x86 && machine != EM_AARCH64)
		return error_new("%s is neither for x86 nor for arm64", elf->path);
	TRY(error_wrap(library_load(LIBRARY(CS_API_MAJOR), names, ARRAY_LEN(names), &work->call),
		       "--asm needs the package of Capstone, libcapstone%d", CS_API_MAJOR));
	cs_mode mode = machine == EM_X86_64 ? CS_MODE_64 : is_x86 ? CS_MODE_32 : CS_MODE_LITTLE_ENDIAN;
	if (work->call.cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, mode, &work->handle) != CS_ERR_OK)
		return error_new("this build of Capstone lacks the architecture of %s", elf->path);
	if (is_x86)
		work->call.cs_option(work->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	work->decoded = mem_check(work->call.cs_malloc(work->handle));
	work->arch = arch_of(elf);
	work->least_size = is_x86 ? 1 : 4;
	return NULL;
}

static void disassembly_deinit(struct disassembly *work)
{
	if (!work->decoded)
		return;
	work->call.cs_free(work->decoded, 1);
	work->call.cs_close(&work->handle);
}

/* Of a function or one of its pieces: by its symbol, or else by its unwind information. */
static struct extent extent_around(struct sources *sources, uint64_t address)
{
	struct extent extent = { 0 };
	uint64_t offset;

	for (enum table_source which = 0; which < TABLE_COUNT && !extent.size; which++)
		extent.size = symtab_extent(sources_table(sources, which), address, &extent.start);
	const struct function_range *range = !extent.size && elf_file_offset(sources->program, address, &offset)
						     ? sources_function_at(sources, offset)
						     : NULL;
	return range ? (struct extent){ address - (offset - range->start), range->size } : extent;
}

/* The name of the function that a call or a jump out of this one leads to, or "". */
static const char *name_target(struct disassembly *work, struct extent extent)
{
	const char *mnemonic = work->decoded->mnemonic;
	const char *operand = work->decoded->op_str + (work->decoded->op_str[0] == '#');
	char *end;
	uint64_t target = strtoull(operand, &end, 16);

	if (*end || !text_starts_with(operand, "0x") || target - extent.start < extent.size ||
	    !(*mnemonic == 'j' || *mnemonic == 'b' || text_starts_with(mnemonic, "call")))
		return "";
	programs_resolve(work->programs, work->program, target);
	const struct profile *found = work->programs->scratch;
	return work->programs->chain.len
		       ? profile_string(found, profile_frame(found, work->programs->chain.items[0])->name)
		       : "";
}

/* 1 on x86 may mean that it is not known. */
static size_t measure(const struct disassembly *work, struct cursor code)
{
	size_t start = code.at;

	if (work->arch && work->arch->decode_branch)
		work->arch->decode_branch(&code, 0);
	return code.at > start ? code.at - start : work->least_size;
}

/* Capstone 4 takes the index of some AVX-512 instructions for a vector, which only gathers and scatters have. */
static bool is_misread(const cs_insn *decoded)
{
	const char *memory = strchr(decoded->op_str, '(');

	return memory && memmem(memory, strcspn(memory, ")"), "mm", 2) && !strstr(decoded->mnemonic, "gather") &&
	       !strstr(decoded->mnemonic, "scatter");
}

/* Capstone lacks some of the newest instructions. Our own decoder knows their lengths, so the next is not misread. */
static const char *decode(struct disassembly *work, struct cursor *code, struct extent extent)
{
	const uint8_t *bytes = code->data + code->at;
	size_t left = cursor_left(code);
	size_t size = measure(work, *code);
	char spelled[3 * MOST_INSTRUCTION_BYTES + 1] = "";

	if (work->call.cs_disasm_iter(work->handle, &bytes, &left, &(uint64_t){ extent.start + code->at },
				      work->decoded) &&
	    (size == 1 || size == work->decoded->size) && !is_misread(work->decoded)) {
		const char *target = name_target(work, extent);

		cursor_take(code, work->decoded->size);
		return listings_printf(work->listings, "%-*s%s%s%s%s%s", *work->decoded->op_str ? 7 : 0,
				       work->decoded->mnemonic, *work->decoded->op_str ? " " : "",
				       work->decoded->op_str, *target ? " <" : "", target, *target ? ">" : "");
	}
	for (size_t i = 0; i < size && i < MOST_INSTRUCTION_BYTES && cursor_left(code); i++)
		snprintf(spelled + 3 * i, sizeof(spelled) - 3 * i, " %02x", cursor_u8(code));
	return listings_printf(work->listings, "(unknown)%s", spelled);
}

/* False if the instruction is not the function's. */
static bool place(struct disassembly *work, struct listing_instruction *instruction)
{
	const struct programs *programs = work->programs;

	programs_resolve(work->programs, work->program, instruction->address);
	const struct frame *own =
		programs_find_in_chain(programs, work->function, work->function->inlined ? SIZE_MAX : 0);
	if (!own)
		return false;
	const struct frame *inner = profile_frame(programs->scratch, vec_last(&programs->chain));
	if (strcmp(profile_string(programs->scratch, own->file), work->listing->file) == 0)
		instruction->line = own->line;
	if (inner != own)
		instruction->inlined = listings_printf(
			work->listings, "%s %s%s%.0u", profile_string(programs->scratch, inner->name),
			basename(profile_string(programs->scratch, inner->file)), inner->line ? ":" : "", inner->line);
	return true;
}

static struct error *add_extent(struct disassembly *work, struct extent extent)
{
	struct elf_file *elf = work->program->module->sources->program;
	bool is_all_its_own = !work->hit->is_inlined;

	if (!extent.size)
		return error_new("nothing in %s says where the function at 0x%" PRIx64 " begins", elf->path,
				 work->hit->address);
	if (extent.size > MOST_CODE_BYTES)
		return error_new("it is larger than the limit of %d MiB", MOST_CODE_BYTES >> 20);
	AUTO_BYTES struct elf_bytes bytes = elf_bytes_at(elf, extent.start, extent.size);
	if (bytes.size < extent.size || !elf_file_has_sections(elf))
		return error_new("%s lacks its code, as a debug file does: give --debug-dir a folder with the program",
				 elf->path);
	for (struct cursor code = elf_bytes_cursor(&bytes); cursor_left(&code);) {
		struct listing_instruction instruction = { extent.start + code.at };

		instruction.text = decode(work, &code, extent);
		for (; work->hit < work->hits_end && work->hit->address - extent.start < code.at; work->hit++) {
			instruction.weight.self += work->hit->weight.self;
			instruction.weight.total += work->hit->weight.total;
		}
		if (place(work, &instruction) || is_all_its_own || instruction.weight.total > 0)
			vec_push(&work->listing->instructions, instruction);
	}
	return NULL;
}

struct error *instructions_add(struct programs *programs, const struct frame *function, const struct hit_vec *hits,
			       struct listings *listings, struct code_listing *listing)
{
	CLEANUP(disassembly_deinit)
	struct disassembly work = {
		.programs = programs,
		.program = programs_open(programs, function),
		.function = function,
		.hit = hits->items,
		.hits_end = hits->items + hits->len,
		.listings = listings,
		.listing = listing,
	};
	struct sources *sources = work.program->module->sources;

	TRY(start_capstone(&work, sources->program));
	while (work.hit < work.hits_end)
		TRY(add_extent(&work, extent_around(sources, work.hit->address)));
	return NULL;
}

/* Prints the frames that the symbolizer gives for addresses of a file, so that tests can ask about any address.
 *
 *     symbolize [SYMBOL OPTION]... FILE < addresses in hexadecimal
 *
 * Each line of the output is an address, then its frames, outermost first, separated by tabs. A frame is
 * NAME|FILE|DECLARED LINE|EXECUTING LINE. With --functions it lists the file's functions instead. */
#include "cli/symbol_options.h"
#include "elf/elf_file.h"

#include <inttypes.h>

struct arguments {
	struct symbol_options symbols;
	bool functions;
};

static const struct option_row own_rows[] = {
	{ "functions", 0, NULL, option_flag, offsetof(struct arguments, functions), "list the functions" },
	{ 0 },
};
static const struct option_group groups[] = { SYMBOL_OPTION_GROUPS(0), { "", own_rows, 0 }, { 0 } };

static void print_function(void *context, const char *name, const char *raw_name, uint64_t offset)
{
	printf("%" PRIx64 "\t%s\t%s\n", offset, name, raw_name);
}

static void print_frames(struct symbolizer *symbolizer, struct file *file)
{
	AUTO(profile) profile = profile_create();
	AUTO(elf_file) elf = file_open_elf(file);
	AUTO_VEC struct u32_vec frames = { 0 };
	char line[64];

	while (fgets(line, sizeof(line), stdin)) {
		uint64_t address = strtoull(line, NULL, 16);
		uint64_t offset = address;

		if (elf)
			elf_file_offset(elf, address, &offset);
		frames.len = 0;
		symbolizer_user(symbolizer, file, offset, profile, &frames);
		printf("%" PRIx64, address);
		vec_each (id, &frames) {
			const struct frame *frame = profile_frame(profile, *id);

			printf("\t%s|%s|%u|%u", profile_string(profile, frame->name),
			       profile_string(profile, frame->file), frame->start_line, frame->line);
		}
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	AUTO_VEC struct string_vec operands = { 0 };
	struct arguments arguments = { 0 };
	struct file *file = NULL;
	bool help = false;
	struct error *error = options_parse(groups, false, argv, &arguments, &operands, &help);

	if (!error && operands.len != 1)
		error = error_new("name one file");
	else if (!error && strcmp(operands.items[0], "[vdso]") == 0)
		file = file_from_vdso();
	else if (!error)
		error = file_from_path(operands.items[0], &file);
	if (!file) {
		error_report(error);
		return EXIT_TROUBLE;
	}
	struct symbolizer *symbolizer = symbolizer_create(&arguments.symbols);
	if (arguments.functions)
		symbolizer_each_function(symbolizer, file, print_function, NULL);
	else
		print_frames(symbolizer, file);
	symbolizer_destroy(symbolizer);
	file_release(file);
	options_release(groups, &arguments);
	return 0;
}

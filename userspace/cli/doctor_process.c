#include "cli/doctor_process.h"

#include "base/text.h"
#include "elf/elf_file.h"
#include "process/processes.h"
#include "process/procfs.h"
#include "runtimes/runtime.h"

#include <stdio.h>

static void print_line(const char *heading, const char *text)
{
	AUTO_FREE char *printable = text ? text_printable(text) : NULL;

	if (printable)
		printf("    %-14s %s\n", heading, printable);
}

static void print_outlook(const char *label, const char *version, const char *path, struct outlook outlook)
{
	AUTO_FREE char *title = mem_printf("%s%s%s, in %s", label, *version ? " " : "", version, path);
	AUTO_FREE char *printable = text_printable(title);

	printf("  %s\n", printable);
	print_line("will show", outlook.shows);
	print_line("will not show", outlook.lacks);
}

/* Returns the number of runtimes in the file. */
static int examine_file(uint32_t pid, const struct file *file)
{
	AUTO(elf_file) elf = file_open_elf(file);
	int count = 0;

	if (!elf || !elf_file_is_wide(elf))
		return 0;
	each_runtime (runtime, recognise) {
		AUTO_FREE struct recognition *found = runtime->recognise(elf);
		AUTO_FREE char *lacks =
			found && *found->refusal ? mem_printf("its functions: the file %s", found->refusal) : NULL;

		if (found)
			print_outlook(runtime->label, found->version, file_path(file),
				      lacks ? (struct outlook){ "native frames", lacks } : runtime->outlook);
		count += found != NULL;
	}
	each_runtime (runtime, own_table) {
		struct own_table *table = runtime->own_table->read(elf);

		if (!table)
			continue;
		print_outlook(runtime->label, "", file_path(file), runtime->outlook);
		runtime->own_table->destroy(table);
		count++;
	}
	each_runtime (runtime, foresee) {
		struct outlook outlook;
		const char *label = runtime->foresee(pid, file_path(file), &outlook);

		if (label)
			print_outlook(label, "", file_path(file), outlook);
		count += label != NULL;
	}
	return count;
}

static uint64_t no_token(void *context, uint32_t kernel_pid)
{
	return 0;
}

/* False if none of its files can be read. */
static bool examine_image(const struct image *image)
{
	AUTO_TABLE struct table seen = TABLE_OF_KEYS(uint64_t);
	int runtimes = 0, unread = 0;

	vec_each (mapping, &image->live) {
		const struct file *file = mapping->origin->kind == ORIGIN_FILE ? mapping->origin->file : NULL;
		uint64_t id = file ? file_id(file) : 0;

		if (!file || table_index(&seen, &id) != TABLE_ABSENT)
			continue;
		table_insert(&seen, &id, NULL);
		unread += !file_was_reached(file);
		runtimes += examine_file(image->pid, file);
	}
	if (unread)
		printf("  %d of its files cannot be read, and may hold a runtime. Their code will have no names.\n",
		       unread);
	else if (!runtimes)
		puts("  No runtime that flametap knows. A recording will show native and kernel frames.");
	return seen.len;
}

struct error *doctor_examine_process(uint32_t pid)
{
	struct task_status status;

	if (!procfs_status(pid, &status))
		return error_new("cannot examine process %u: there is no such process", pid);
	AUTO_FREE char *name = text_printable(status.name);
	struct processes *processes = processes_create(FOLLOW_KNOWN, (struct token_source){ no_token });
	const struct image *image = processes_find_live(processes, status.pid);

	printf("\nProcess %u (%s):\n", status.pid, name);
	if (!image || !image->live.len || !examine_image(image))
		puts(geteuid()
			     ? "  Its mappings cannot be read: try sudo."
			     : "  It has no code in user space that can be read. A recording will show kernel frames.");
	processes_destroy(processes);
	return NULL;
}

#include "runtimes/go/rows.h"

#include "runtimes/go/machine.h"

static const struct {
	const char *name;
	enum go_role role;
} roles[] = {
	{ "runtime.goexit", GO_ENTRY },
	{ "runtime.mstart", GO_ENTRY },
	{ "runtime.rt0_go", GO_ENTRY },
	{ "_rt0_amd64", GO_ENTRY },
	{ "_rt0_amd64_linux", GO_ENTRY },
	{ "_rt0_arm64", GO_ENTRY },
	{ "_rt0_arm64_linux", GO_ENTRY },
	{ "runtime.sigreturn", GO_SIGNAL_RETURN },
	{ "runtime.sigreturn__sigaction", GO_SIGNAL_RETURN },
	{ "runtime.asyncPreempt", GO_PREEMPTION },
	{ "runtime.mcall", GO_SCHEDULER },
	{ "runtime.morestack", GO_MORESTACK },
	{ "gogo", GO_SCHEDULER },
	{ "runtime.clone", GO_CLONE },
	{ "runtime.systemstack", GO_SYSTEMSTACK },
	{ "runtime.asmcgocall", GO_CGOCALL },
};

/* The wrappers that the compiler writes for assembly have the same names, and are ordinary. */
static enum go_role role_of(const struct go_function *function)
{
	for (size_t i = 0; function->is_assembly && i < ARRAY_LEN(roles); i++)
		if (strcmp(function->name, roles[i].name) == 0)
			return roles[i].role;
	return strcmp(function->name, "runtime.schedule") == 0 ? GO_SCHEDULE : GO_ORDINARY;
}

bool go_write_rows(struct elf_file *elf, struct row_writer *writer)
{
	AUTO(go_table) table = go_table_read(elf, false);
	struct go_function function;
	struct go_writing writing = { elf, writer };
	size_t work = 0;

	if (!table)
		return false;
	/* Functions may share their lists of sizes, so a hostile table could describe far more rows than it has bytes.
	 */
	for (size_t i = 0; i < go_table_count(table) && work < go_table_size(table); i++) {
		if (!go_table_function(table, i, &function))
			continue;
		work += go_machine.write_rows(&writing, &function, role_of(&function));
		rows_put_gap(writer, function.start + function.size);
	}
	rows_end_layer(writer);
	return true;
}

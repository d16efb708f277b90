#include "runtimes/perfmap/flags.h"

#include "base/error.h"
#include "base/memory.h"

#include <fnmatch.h>
#include <string.h>

static const struct flagged {
	const char *name;
	const char *files[4]; /* patterns for the name of its program or library */
	const char *variable, *flags;
	const char *value; /* of a variable that is one setting, and no list of flags */
	const char *unasked_flags; /* what else it needs when the user did not choose the flags for this version */
	const char *more_advice;
} runtimes[JIT_RUNTIME_COUNT] = {
	[JIT_NODE] = {
		.name = "Node",
		.files = { "node", "nodejs", "libnode.so*" },
		.variable = "NODE_OPTIONS",
		.flags = "--perf-basic-prof --interpreted-frames-native-stack",
	},
	[JIT_JVM] = {
		.name = "a JVM",
		.files = { "libjvm.so" },
		.variable = "JAVA_TOOL_OPTIONS",
		.flags = "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
		/* Before version 16 there is no DumpPerfMapAtExit, and the JVM would refuse to start. */
		.unasked_flags = " -XX:+IgnoreUnrecognizedVMOptions",
		.more_advice = "; if it outlives the recording, run `jcmd PID Compiler.perfmap` before the recording ends",
	},
	[JIT_DOTNET] = {
		.name = ".NET",
		.files = { "libcoreclr.so" },
		.variable = "DOTNET_PerfMapEnabled",
		.flags = "DOTNET_PerfMapEnabled=1",
		.value = "1",
	},
};

enum jit_runtime jit_runtime_of(const char *path)
{
	const char *name = basename(path);

	for (enum jit_runtime runtime = JIT_NO_RUNTIME + 1; runtime < JIT_RUNTIME_COUNT; runtime++) {
		for (const char *const *pattern = runtimes[runtime].files; *pattern; pattern++) {
			if (fnmatch(*pattern, name, 0) == 0)
				return runtime;
		}
	}
	return JIT_NO_RUNTIME;
}

void jit_runtime_advise(enum jit_runtime runtime, unsigned pid)
{
	const struct flagged *row = &runtimes[runtime];

	notice("%s (PID %u) wrote no perf map, so its functions have no names: start it with %s, or as a command under "
	       "--jit-flags%s",
	       row->name, pid, row->flags, row->more_advice ?: "");
}

void jit_runtime_set_flags(void)
{
	for (const struct flagged *row = runtimes + 1; row < runtimes + JIT_RUNTIME_COUNT; row++) {
		const char *old = getenv(row->variable);
		AUTO_FREE char *value =
			mem_printf("%s%s%s%s", row->flags, row->unasked_flags ?: "", old ? " " : "", old ?: "");

		if (setenv(row->variable, row->value ?: value, !row->value) != 0)
			mem_exhausted();
	}
}

/* What the rest of flametap knows of a language runtime: a row of hooks, of which any may be NULL.
 * bpf/runtimes/runtimes.def lists the rows. Row NAME is NAME_runtime, in the folder NAME. */
#pragma once

#include "base/clock.h"
#include "bpf/abi/unwind.h"
#include "process/image.h"
#include "profile/profile.h"
#include "runtimes/memory.h"
#include "runtimes/own_table.h"
#include "runtimes/placing.h"
#include "runtimes/tasks.h"

#define ANONYMOUS_CODE "[anonymous code]"

struct runtime_options {
	bool show_interpreter, signatures, lines, no_inline;
};

/* What a runtime found in a file. It may begin a larger struct, and is one allocation. */
struct recognition {
	char refusal[256]; /* "", or why the file gets native frames only, as the rest of a sentence about it */
	char version[32]; /* "" if it is not known */
	bool is_interpreter; /* and nothing else, unlike a program with one linked in, so its frames are hidden */
	/* Where a byte of its code is in the file, and what its symbols call that. These give the load bias. */
	uint64_t text_offset, text_address;
};

/* Sets those two from the first segment of code. False if there is none. */
bool recognition_place(struct recognition *found, const struct elf_file *elf);
/* Has a JIT step out of this code. False if the process has too many ranges. */
bool runtime_add_range(struct runtime_process *process, enum runtime_kind jit, uint64_t start, uint64_t size);

struct named_thread {
	uint32_t pid, tid;
	uint32_t own_tid; /* in its own PID namespace */
	char comm[16]; /* its name in the kernel, with no NUL if it is that long */
	char name[256]; /* "" if it is not known */
};

struct decoding {
	const struct memory *memory;
	const struct runtime_process *process;
	const struct code_record *record;
	size_t size; /* of the record */
	/* What the runtime keeps from one errand to the next; at first NULL. It must be in order at every read. */
	void **kept;
};

enum attachment { ATTACHED, ATTACH_LATER, ATTACH_NEVER };

/* Whether a sample may be held back for a name that could yet appear. With little, only if there is reason to expect
 * it. */
enum patience { PATIENCE_NONE, PATIENCE_LITTLE, PATIENCE_FULL };
enum lookup {
	LOOKUP_DONE,
	LOOKUP_AWAITED,
	LOOKUP_VARIES, /* the address may have held different code in that time */
};

/* What a recording will and will not show, for `doctor`. Either may be NULL. */
struct outlook {
	const char *shows, *lacks;
};

struct runtime {
	const char *label; /* "Python" */
	struct outlook outlook;
	const struct own_table_reader *own_table; /* of a language that is compiled ahead of time */
	const struct task_reader *tasks;
	const char *launched; /* a glob for the library that its launcher opens, from the launcher's folder */

	/* A runtime that is walked. These run on the draining thread. */

	/* Whether a process that maps this file should be examined before its first sample, which may be its only one.
	 */
	bool (*suspect)(const char *path);
	/* NULL for a file that does not hold the runtime. Most do not, so it must be quick to say that. */
	struct recognition *(*recognise)(struct elf_file *elf);
	/* Fills in its part of `process`, where the file is `bias` bytes above the addresses of its symbols. */
	void (*locate)(const struct recognition *found, uint64_t bias, struct runtime_process *process);
	/* Sets `native` in its runs that end in TAG_LOOP, and may drop any. */
	void (*place)(const struct placing *placing);
	bool has_trampolines; /* generated code may call its loop, only to repeat a function's name */

	/* These may read the target's memory, so they run as errands: see capture/errands.h. */

	/* Completes its part of `process`. Unless it succeeds, it may set `refusal` to what the runtime is or lacks.
	 * The next attempt gets that part as this one leaves it. */
	enum attachment (*attach)(const struct memory *memory, struct runtime_process *process, const char **refusal);
	/* Fills in the lesson that its walker asks for, which starts as zeros. */
	void (*teach)(const struct memory *memory, const struct runtime_walk *walk, const struct unwind_state *state,
		      struct lesson *lesson);
	/* All that `frames` needs to know of the code object in the record, or NULL. */
	void *(*decode)(const struct decoding *decoding);
	void (*discard)(void *code);
	void (*discard_kept)(void *kept);
	/* Gives the threads the names that they have in the runtime, where it can. */
	void (*name_threads)(const struct memory *memory, const struct runtime_process *process,
			     struct named_thread *threads, size_t count);

	/* On the draining thread: true if BPF's step out of this position was a guess that the code, which may be NULL,
	 * does not prove. */
	bool (*refutes)(const void *code, uint32_t position);

	/* The rest run on the collecting thread. */

	/* Appends the frames at a position in decoded code, outermost first: none, one, or several for inlining. */
	void (*frames)(const void *code, uint32_t position, const struct runtime_options *options,
		       struct profile *profile, struct u32_vec *frames);

	/* A runtime that names anonymous code by its address has a state for that. */

	/* On the draining thread, when a stack has such code: learns of its process while that lives. */
	void (*meet)(struct image *image);
	/* There too, from then on. Returns when to call it again, or TIME_NEVER for not until the next meeting. */
	uint64_t (*watch)(const struct image *image, uint64_t now);
	void *(*create)(const struct runtime_options *options);
	void (*destroy)(void *state);
	void (*begin_window)(void *state);
	/* Hears of all of a window's addresses before it names any. */
	void (*expect)(void *state, const struct image *image, uint64_t address);
	/* With LOOKUP_DONE, it has appended the frame that was there throughout `when`. */
	enum lookup (*name_address)(void *state, const struct image *image, uint64_t address, struct interval when,
				    enum patience patience, struct profile *profile, struct u32_vec *frames);
	/* True for a named native frame that only carries out the bytecode of its caller. */
	bool (*hides)(const void *state, const struct profile *profile, uint32_t frame);
	/* For a file that the process maps: the name of the runtime that it is, if only this row names its code. */
	const char *(*foresee)(uint32_t pid, const char *path, struct outlook *outlook);
	/* Prints what the user could do to get more names. */
	void (*advise)(const void *state, const struct profile *profile);
	/* Changes our environment, so that a command that inherits it gives more names. */
	void (*set_flags)(void);
};

#define RUNTIME(name) extern const struct runtime name##_runtime;
#include "bpf/runtimes/runtimes.def"

extern const struct runtime *const runtime_table[RUNTIME_COUNT];

/* The rows that have a hook. */
#define each_runtime(row, hook)                                                                                        \
	for (const struct runtime *const *row##_at = runtime_table, *row; row##_at < runtime_table + RUNTIME_COUNT;    \
	     row##_at++)                                                                                               \
		if ((row = *row##_at)->hook)
/* Within that loop. */
#define runtime_kind_of(row) ((enum runtime_kind)(row##_at - runtime_table))

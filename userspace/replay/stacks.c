#include "replay/stacks.h"

#include "unwind/walk.h"

#include ARCH_HEADER(perf.h)

enum { MOST_FRAMES = 1024 };

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define CAUSE_SHORT_COPY "deeper than perf's copy of the stack, which --call-graph dwarf,65528 enlarges"
#define CAUSE_SHORT_CHAIN "deeper than kernel.perf_event_max_stack"

struct walking {
	struct sample_stacks *stacks;
	const struct address_space *space;
	struct unwind_state state;
};

void sample_stacks_deinit(struct sample_stacks *stacks)
{
	vec_free(&stacks->user);
	vec_free(&stacks->system);
	vec_free(&stacks->frames);
}

struct chain {
	size_t depth;
	bool is_deferred;
};

static struct chain split_chain(struct sample_stacks *stacks, struct cursor words)
{
	struct chain chain = { 0 };
	struct u64_vec *part = NULL;

	while (cursor_left(&words)) {
		uint64_t word = cursor_u64(&words);

		if (word >= PERF_CONTEXT_MAX) {
			part = word == PERF_CONTEXT_KERNEL ? &stacks->system
			       : word == PERF_CONTEXT_USER ? &stacks->user
							   : NULL;
			chain.is_deferred |= word == CONTEXT_USER_DEFERRED;
		} else if (part && chain.depth++ < MOST_FRAMES) {
			vec_push(part, word - (part->len > 0));
		}
	}
	return chain;
}

static enum walk_end find_rule(void *context, uint64_t address, struct unwind_rule *rule)
{
	struct walking *walking = context;
	const struct region *region = tasks_find_region(walking->space, address);

	if (!region)
		return WALK_NO_MAPPING;
	*rule = places_rule(walking->stacks->places, region, address);
	if (!walking->stacks->user.len)
		perf_keep_popped(&walking->state, rule);
	return WALK_ON;
}

/* These return why the stack is not whole, or NULL. */
static const char *walk(struct sample_stacks *stacks, const struct perf_event *event, const struct perf_sample *sample,
			const struct address_space *space)
{
	const struct binaries *binaries = stacks->places->binaries;
	const char *machine = profile_string(binaries->reading->profile, binaries->recording->machine);
	struct walking walking = { stacks, space };
	struct cursor words = sample->registers;
	uint64_t mask = event->attributes.sample_regs_user;
	__u64 registers[64] = { 0 };

	if (*machine && strcmp(machine, PERF_MACHINE) != 0)
		return "recorded on another architecture, where flametap can unwind it";
	for (uint64_t rest = mask; rest; rest &= rest - 1)
		registers[__builtin_ctzll(rest)] = cursor_u64(&words);
	if (!perf_begin_walk(&walking.state, registers, mask))
		return "perf did not record the registers";
	stacks->user.len = 0;
	if (sample->abi != PERF_SAMPLE_REGS_ABI_64) {
		vec_push(&stacks->user, walking.state.pc);
		return walk_end_text(WALK_32_BIT);
	}
	struct stack_copy copy = { walking.state.sp, sample->stack.data, sample->stack.size };
	enum walk_end end = walk_copy(&walking.state, &copy, find_rule, &walking, MOST_FRAMES, &stacks->user, NULL);
	if (end == WALK_WHOLE)
		return NULL;
	return end == WALK_UNREADABLE && sample->is_stack_full ? CAUSE_SHORT_COPY : walk_end_text(end);
}

/* A chain of frame pointers can stray into data, and cannot show that it ended at an entry point. The table can. */
static const char *check_chain(struct sample_stacks *stacks, const struct address_space *space, bool is_full)
{
	size_t depth = 0;

	while (depth < stacks->user.len && tasks_find_region(space, stacks->user.items[depth]))
		depth++;
	bool has_strayed = depth < stacks->user.len;
	stacks->user.len = depth ? depth : 1;
	uint64_t last = vec_last(&stacks->user);
	if (depth && places_rule(stacks->places, tasks_find_region(space, last), last).kind == RULE_ENTRY)
		return NULL;
	return has_strayed ? walk_end_text(WALK_NO_MAPPING)
	       : is_full   ? CAUSE_SHORT_CHAIN
			   : walk_end_text(WALK_CHAIN_ENDED);
}

static void push_user_part(struct sample_stacks *stacks, const struct address_space *space, const char *cause)
{
	const struct binaries *binaries = stacks->places->binaries;
	struct profile *profile = binaries->reading->profile;
	string_id module = 0;

	if (cause) {
		bool is_cut = strcmp(cause, CAUSE_SHORT_COPY) == 0 || strcmp(cause, CAUSE_SHORT_CHAIN) == 0 ||
			      cause == walk_end_text(WALK_TRUNCATED);

		vec_push(&stacks->frames, profile_add_marker(profile, is_cut ? MARKER_TRUNCATED : MARKER_INCOMPLETE));
	}
	for (size_t i = stacks->user.len; i-- > 0;)
		places_name(stacks->places, tasks_find_region(space, stacks->user.items[i]), stacks->user.items[i],
			    &stacks->frames);
	if (!cause)
		return;
	if (stacks->user.len) {
		const struct region *region = tasks_find_region(space, vec_last(&stacks->user));
		const struct binary *binary = region ? table_value(&binaries->all, region->binary) : NULL;

		module = profile_frame(profile, stacks->frames.items[1])->module;
		cause = binary && !binary->file && !binary->is_anonymous ? "its binary was not found" : cause;
	}
	/* Each new one is compared with all the others. */
	profile_add_tally(&profile->info.incomplete, profile_add_string(profile, cause),
			  profile->info.incomplete.len < MOST_FRAMES ? module : 0, 1);
}

void sample_stacks_make(struct sample_stacks *stacks, const struct perf_event *event, uint16_t misc,
			const struct perf_sample *sample, const struct address_space *space)
{
	const struct perf_event_attr *attributes = &event->attributes;
	struct profile *profile = stacks->places->binaries->reading->profile;
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	size_t most = attributes->sample_max_stack ? attributes->sample_max_stack : PERF_MAX_STACK_DEPTH;
	bool has_graph = attributes->sample_type & PERF_SAMPLE_CALLCHAIN;
	const char *cause = NULL;

	stacks->user.len = stacks->system.len = stacks->frames.len = 0;
	if (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER) {
		vec_push(&stacks->frames, profile_add_marker(profile, "[virtual machine or hypervisor]"));
		return;
	}
	struct chain chain = split_chain(stacks, sample->chain);
	bool has_user_chain = stacks->user.len;
	struct u64_vec *leaf_part = mode == PERF_RECORD_MISC_KERNEL ? &stacks->system : &stacks->user;
	if (!leaf_part->len)
		vec_push(leaf_part, sample->ip);
	if (sample->abi && attributes->sample_type & PERF_SAMPLE_STACK_USER)
		cause = walk(stacks, event, sample, space);
	else if (has_user_chain)
		cause = check_chain(stacks, space, chain.depth >= most);
	else if (chain.is_deferred || (has_graph && stacks->user.len))
		cause = "perf recorded its callers in a way that flametap does not read, or not at all";
	profile->info.user_stacks += has_graph && (stacks->user.len || cause);
	push_user_part(stacks, space, cause);
	if (stacks->system.len >= most)
		vec_push(&stacks->frames, profile_add_marker(profile, MARKER_TRUNCATED));
	for (size_t i = stacks->system.len; i-- > 0;)
		vec_push(&stacks->frames, recorded_kernel_frame(stacks->kernel, stacks->system.items[i]));
}

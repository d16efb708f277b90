#include "profile/diff_notes.h"

#include "profile/addresses.h"

struct binary {
	string_id name, build_id;
};

struct sighting {
	bool on_side[DIFF_SIDES], is_unnamed[DIFF_SIDES];
};

static bool has_note(const struct profile *profile, const char *text)
{
	vec_each (note, &profile->info.notes) {
		if (strcmp(profile_string(profile, *note), text) == 0)
			return true;
	}
	return false;
}

static void copy_notes(const struct diff_input *inputs, size_t count, struct profile *to)
{
	for (const struct diff_input *input = inputs; input < inputs + count; input++) {
		vec_each (note, &input->profile->info.notes) {
			const char *text = profile_string(input->profile, *note);
			size_t sharing = 0;

			while (sharing < count && has_note(inputs[sharing].profile, text))
				sharing++;
			AUTO_FREE char *named = mem_printf("%s: %s", input->name, text);
			profile_add_once(to, &to->info.notes, sharing == count ? text : named);
		}
	}
}

static void add_binaries(const struct diff_input *input, struct table *binaries, struct profile *to)
{
	const struct profile *profile = input->profile;

	for (uint32_t i = 0; i < profile->frames.len; i++) {
		const struct frame *frame = profile_frame(profile, i);
		const char *name = profile_string(profile, frame->name);
		const char *offset = profile_frame_is_unnamed(profile, frame) ? strstr(name, "+0x") : NULL;

		if (!offset && !frame->build_id)
			continue;
		/* Folded stacks have the file's name only within the frame's. */
		AUTO_FREE char *file = offset ? mem_copy(name + 1, (size_t)(offset - name - 1))
					      : mem_string(basename(profile_string(profile, frame->module)));
		struct binary binary = { profile_add_string(to, file),
					 profile_add_string(to, profile_string(profile, frame->build_id)) };
		struct sighting *sighting = table_put(binaries, &binary, NULL);

		sighting->on_side[input->side] = true;
		sighting->is_unnamed[input->side] |= offset != NULL;
	}
}

/* True if the other side has, in this binary's place, another of its name or another that lacks names too. */
static bool has_other_build(const struct table *binaries, uint32_t index, enum diff_side side)
{
	const struct binary *binary = table_key(binaries, index);

	for (uint32_t i = 0; i < binaries->len; i++) {
		const struct sighting *other = table_value(binaries, i);

		if (!other->on_side[side] &&
		    (other->is_unnamed[!side] || ((const struct binary *)table_key(binaries, i))->name == binary->name))
			return true;
	}
	return false;
}

static void warn_of_builds(const struct table *binaries, struct profile *to)
{
	const char *doubtful = NULL, *why = NULL;

	for (uint32_t i = 0; i < binaries->len; i++) {
		const struct binary *binary = table_key(binaries, i);
		const struct sighting *seen = table_value(binaries, i);
		enum diff_side side = seen->is_unnamed[DIFF_AFTER] ? DIFF_AFTER : DIFF_BEFORE;

		if (!seen->is_unnamed[side] ||
		    (seen->on_side[!side] ? binary->build_id : !has_other_build(binaries, i, side)))
			continue;
		doubtful = profile_string(to, binary->name);
		why = binary->build_id ? "the sides have different builds"
				       : "nothing says that the sides have one build";
		if (binary->build_id)
			break;
	}
	if (!doubtful)
		return;
	AUTO_FREE char *note =
		mem_printf("Frames of %s have addresses for names, and %s, so one address need not be one "
			   "function. Name them with --debug-dir or flametap symbolize.",
			   doubtful, why);
	profile_add_once(to, &to->info.notes, note);
}

void diff_notes_add(const struct diff_input *inputs, size_t count, struct profile *to)
{
	AUTO_TABLE struct table binaries = TABLE(struct binary, struct sighting);

	for (size_t i = 0; i < count; i++)
		add_binaries(&inputs[i], &binaries, to);
	warn_of_builds(&binaries, to);
	copy_notes(inputs, count, to);
}

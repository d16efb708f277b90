/* Makes a profile of a speedscope file: from its "flametap" key if that fits, and otherwise from its weights. */
#include "base/clock.h"
#include "base/text.h"
#include "formats/speedscope/document.h"
#include "profile/timeline.h"

#include <math.h>

static bool recognizes(const struct source *source)
{
	return json_starts_with_key(source, "profiles") || json_starts_with_key(source, "shared") ||
	       json_starts_with_key(source, "flametap");
}

static struct error *translate(const struct speedscope_document *document, uint32_t stack, struct u32_vec *frames)
{
	struct interned run = interner_get(&document->stacks, stack);
	const uint32_t *positions = run.bytes;

	vec_resize(frames, run.size / sizeof(*positions));
	for (size_t level = 0; level < frames->len; level++) {
		if (positions[level] >= document->frames.len)
			return error_new(
				"a stack has frame %u, but \"shared\" lists only %zu frames: export the profile again",
				positions[level], document->frames.len);
		frames->items[level] = document->frames.items[positions[level]];
	}
	return NULL;
}

static uint32_t cut_id(const char **text, const char *word)
{
	char *end;

	if (!text_starts_with(*text, word))
		return 0;
	const char *digits = *text + strlen(word);
	unsigned long long id = strtoull(digits, &end, text_starts_with(digits, "0x") ? 16 : 10);
	*text = end + (*end == ' ');
	return id <= UINT32_MAX ? (uint32_t)id : 0;
}

/* py-spy's titles, and ours: `Process 812 (nginx) Thread 815 "worker"`, where any part may be missing. */
static uint32_t add_titled_thread(struct profile *profile, string_id title)
{
	const char *text = profile_string(profile, title);
	struct thread thread = { .label = title, .pid = cut_id(&text, "Process ") };
	const char *close = thread.pid && *text == '(' ? strstr(text, ") Thread ") : NULL;

	if (close) {
		thread.process = interner_add(&profile->strings, text + 1, (size_t)(close - text - 1));
		text = close + 2;
	}
	thread.tid = cut_id(&text, "Thread ");
	if (strlen(text) > 1 && *text == '"' && text_ends_with(text, "\""))
		thread.name = interner_add(&profile->strings, text + 1, strlen(text) - 2);
	return profile_add_thread(profile, &thread);
}

struct column {
	uint32_t thread;
	int metric, counter; /* for weights and for entries, which is -1 if they are not counted */
	double scale;
};

static struct column add_column(struct profile *profile, const struct document_profile *from)
{
	static const char *const names[] = { METRIC_SAMPLES, METRIC_TIME, METRIC_BYTES, METRIC_SAMPLES };
	struct column column = { .thread = add_titled_thread(profile, from->name), .counter = -1 };
	enum unit unit = reading_parse_unit(profile_string(profile, from->unit), &column.scale);

	/* speedscope itself takes an unknown unit for none. */
	unit = unit == UNIT_OTHER ? UNIT_COUNT : unit;
	if (unit != UNIT_COUNT && !from->is_evented)
		column.counter = profile_add_metric(profile, METRIC_SAMPLES, UNIT_COUNT);
	column.metric = profile_add_metric(profile, names[unit], unit);
	return column;
}

/* The time of every sample, if they all have the same. */
static double common_period(const struct profile *profile)
{
	int time = profile_find_metric(profile, METRIC_TIME);
	int samples = profile_find_metric(profile, METRIC_SAMPLES);
	double period = profile_total(profile, time) / profile_total(profile, samples);

	for (uint32_t i = 0; i < profile->samples.len; i++) {
		if (!(fabs(profile_value(profile, i, time) / profile_value(profile, i, samples) - period) <=
		      period * 1e-6))
			return 0;
	}
	return isfinite(period) ? round(period) : 0;
}

static struct error *build_from_weights(struct reading *reading, const struct speedscope_document *document)
{
	struct profile *profile = reading->profile;
	AUTO_VEC struct VEC(struct column) columns = { 0 };
	AUTO_VEC struct u32_vec frames = { 0 };
	bool mixed = false;

	vec_each (from, &document->profiles) {
		vec_push(&columns, add_column(profile, from));
		mixed |= vec_last(&columns).metric != columns.items[0].metric;
	}
	if (!columns.len)
		return error_new("it has no \"profiles\": export the profile again");
	profile->info.target = document->name;
	profile->info.default_metric = profile->metrics.items[columns.items[0].metric].name;
	if (mixed)
		reading_warn(reading,
			     "its profiles have different units: the first's is used, and --metric picks another");
	for (size_t i = 0; i < document->sums.len; i++) {
		const struct document_sum_key *key = table_key(&document->sums, i);
		const struct document_sum *sum = table_value(&document->sums, i);
		const struct column *column = &columns.items[key->profile];

		TRY(translate(document, key->stack, &frames));
		uint32_t sample = profile_add_sample(profile, column->thread,
						     profile_add_stack(profile, frames.items, frames.len));
		profile_add_value(profile, sample, column->metric, sum->weight * column->scale);
		if (column->counter >= 0)
			profile_add_value(profile, sample, column->counter, sum->entries);
	}
	profile->info.period = common_period(profile);
	return NULL;
}

/* Gives each row its stack. False if a script has changed the samples or the weights, and not our key with them. */
static bool tie_rows_to_entries(const struct profile *profile, struct speedscope_document *document)
{
	size_t width = document->info.metrics.len;
	size_t metric = info_weighing_metric(profile, &document->info);
	double scale = width && document->info.metrics.items[metric].unit == UNIT_NANOSECONDS ? NS_PER_S : 1;

	for (size_t i = 0; i < document->rows.len; i++) {
		struct document_row *row = &document->rows.items[i];

		if (row->thread >= document->profiles.len || row->values_end != (i + 1) * width)
			return false;
		if (!row->has_entry)
			continue;
		const struct u32_vec *entries = &document->profiles.items[row->thread].entries;
		if (row->entry >= entries->len || !width)
			return false;
		row->stack = entries->items[row->entry];
		struct document_sum *sum =
			table_get(&document->sums, &(struct document_sum_key){ row->thread, row->stack });
		sum->claimed += document->values.items[i * width + metric] / scale;
	}
	for (size_t i = 0; i < document->sums.len; i++) {
		const struct document_sum *sum = table_value(&document->sums, i);

		if (fabs(sum->claimed - sum->weight) > sum->weight * 1e-6)
			return false;
	}
	return true;
}

static void restore_tiers(struct profile *profile, const struct speedscope_document *document, size_t row,
			  struct u32_vec *frames)
{
	for (size_t i = row ? document->rows.items[row - 1].levels_end : 0; i < document->rows.items[row].levels_end;
	     i++) {
		uint32_t level = document->interpreted_levels.items[i];

		if (level >= frames->len)
			continue;
		struct frame frame = *profile_frame(profile, frames->items[level]);
		frame.kind = FRAME_INTERPRETED;
		frames->items[level] = profile_add_frame(profile, &frame);
	}
}

/* `samples` has the numbers of all parts, and `starts` where those of each row begin, and where they end.
 * Rows and ticks are both in the order of their threads. */
static struct error *restore_timeline(struct profile *profile, const struct speedscope_document *document,
				      const uint32_t *samples, const uint32_t *starts)
{
	const struct u32_vec *parts = &document->addresses.ticks;
	size_t first = 0;

	vec_each (tick, &document->ticks) {
		while (first < document->rows.len && document->rows.items[first].thread < tick->thread)
			first++;
		if (tick->row >= (double)(document->rows.len - first) ||
		    document->rows.items[first + (size_t)tick->row].thread != tick->thread)
			return error_new(
				"a \"timeline\" names a stack that its thread lacks: export the profile again");
		const uint32_t *start = &starts[first + (size_t)tick->row];
		uint32_t part = profile->timeline.len < parts->len ? parts->items[profile->timeline.len] : 0;
		if (part >= start[1] - start[0])
			return error_new("a \"timeline\" names a part that its stack lacks: export the profile again");
		vec_push(&profile->timeline, { (uint64_t)tick->at, tick->weight, samples[start[0] + part] });
	}
	timeline_restore_order(profile);
	return NULL;
}

static struct error *enter_whole(struct reading *reading, uint32_t thread, const struct u32_vec *frames,
				 const double *values, struct u32_vec *samples)
{
	struct profile *profile = reading->profile;
	uint32_t stack;

	TRY(reading_add_stack(reading, &profile->stacks, frames, &stack));
	vec_push(samples, profile_add_sample(profile, thread, stack));
	for (int metric = 0; metric < (int)profile->metrics.len; metric++)
		profile_add_value(profile, vec_last(samples), metric, values[metric]);
	return NULL;
}

static struct error *build_from_rows(struct reading *reading, struct speedscope_document *document)
{
	struct profile *profile = reading->profile;
	AUTO_FREE uint32_t *starts = mem_array(document->rows.len + 1, sizeof(*starts));
	AUTO_VEC struct u32_vec samples = { 0 };
	CLEANUP(address_reader_deinit) struct address_reader addresses = { reading, &document->addresses };
	AUTO_VEC struct u32_vec frames = { 0 };
	size_t width = document->info.metrics.len;

	info_take(profile, &document->info);
	for (size_t i = 0; i < document->rows.len; i++) {
		const struct document_row *row = &document->rows.items[i];
		uint32_t thread = profile_add_thread(profile, &document->threads.items[row->thread]);
		const double *values = width ? &document->values.items[i * width] : NULL;

		TRY(translate(document, row->stack, &frames));
		restore_tiers(profile, document, i, &frames);
		if (document->addresses.parts.len)
			TRY(address_reader_enter(&addresses, thread, interner_get(&document->stacks, row->stack).bytes,
						 &frames, values, &samples));
		else
			TRY(enter_whole(reading, thread, &frames, values, &samples));
		starts[i + 1] = (uint32_t)samples.len;
	}
	TRY(address_reader_finish(&addresses));
	return restore_timeline(profile, document, samples.items, starts);
}

static struct error *read_speedscope(struct reading *reading)
{
	CLEANUP(speedscope_document_deinit) struct speedscope_document document = { 0 };

	TRY(speedscope_document_read(reading, &document));
	if (document.info.version < 1)
		return build_from_weights(reading, &document);
	/* The same stacks are about to be stored again. */
	reading->stored_frames = 0;
	if (tie_rows_to_entries(reading->profile, &document))
		return build_from_rows(reading, &document);
	reading_warn(reading, "its samples were changed after flametap wrote it, so only their weights are read");
	return build_from_weights(reading, &document);
}

const struct reader speedscope_reader = { recognizes, read_speedscope };

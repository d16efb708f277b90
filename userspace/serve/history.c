#include "serve/history.h"

#include "base/clock.h"
#include "serve/job.h"

#define RECENT_TIME (30 * NS_PER_S)
/* A part grows until it is this long. Slices of a second come a little early as often as late. */
#define RECENT_PART_TIME (900 * NS_PER_MS)
#define OLD_PART_TIME (9500 * NS_PER_MS)
/* For an entry of a table or an interner: its slots, its hash and the spare room of its arrays. */
#define ENTRY_BYTES 48

static size_t interner_bytes(const struct interner *interner)
{
	size_t bytes = 0;

	for (uint32_t id = 0; id < interner_count(interner); id++)
		bytes += ENTRY_BYTES + interner_get(interner, id).size;
	return bytes;
}

static size_t table_bytes(const struct table *table)
{
	return table->len * (ENTRY_BYTES + table->key_size);
}

static size_t profile_bytes(const struct profile *profile)
{
	return interner_bytes(&profile->strings) + interner_bytes(&profile->stacks) + table_bytes(&profile->frames) +
	       table_bytes(&profile->threads) + table_bytes(&profile->samples) +
	       profile->values.capacity * sizeof(double) + profile->timeline.capacity * sizeof(struct tick) +
	       profile->distributions.capacity * sizeof(struct distribution);
}

static void remove_part(struct history *history, size_t index)
{
	struct history_part *part = &history->parts.items[index];

	profile_destroy(part->profile);
	memmove(part, part + 1, (--history->parts.len - index) * sizeof(*part));
}

static void merge_short_parts(struct history *history)
{
	uint64_t now = vec_last(&history->parts).end;

	for (size_t i = 0; i + 1 < history->parts.len;) {
		struct history_part *part = &history->parts.items[i];

		if (part->end - part->start >= (now - part[1].end > RECENT_TIME ? OLD_PART_TIME : RECENT_PART_TIME)) {
			i++;
			continue;
		}
		job_merge(part->profile, part[1].profile);
		part->end = part[1].end;
		part->bytes = profile_bytes(part->profile);
		remove_part(history, i + 1);
	}
}

static void drop_oldest_parts(struct history *history)
{
	uint64_t now = vec_last(&history->parts).end;
	size_t bytes = 0;

	vec_each (part, &history->parts)
		bytes += part->bytes;
	while (history->parts.len > 1 &&
	       (bytes > history->max_bytes || now - history->parts.items[0].end >= history->max_span)) {
		bytes -= history->parts.items[0].bytes;
		remove_part(history, 0);
	}
}

void history_add(struct history *history, struct profile *slice, uint64_t end)
{
	uint64_t first_start = end > slice->info.duration ? end - slice->info.duration : 0;

	vec_push(&history->parts, { slice, history->parts.len ? vec_last(&history->parts).end : first_start, end,
				    profile_bytes(slice) });
	merge_short_parts(history);
	drop_oldest_parts(history);
}

void history_read(const struct history *history, uint64_t span, struct profile *into)
{
	vec_each (part, &history->parts) {
		const struct history_part *newest = &vec_last(&history->parts);
		uint64_t middle = part->start + (part->end - part->start) / 2;

		if (part == newest || newest->end - middle <= span)
			job_merge(into, part->profile);
	}
}

void history_deinit(struct history *history)
{
	vec_each (part, &history->parts)
		profile_destroy(part->profile);
	vec_free(&history->parts);
}

/* The lines around the tables. */
#include "base/clock.h"
#include "profile/metrics.h"
#include "report/views/views.h"

const char *heading_unit_name(const struct profile *profile, int metric, const char *name)
{
	if (metric >= 0 && profile->metrics.items[metric].unit == UNIT_NANOSECONDS)
		return "seconds";
	return strcmp(name, METRIC_SAMPLES) == 0 ? METRIC_SAMPLES : metric_unit_name(profile, metric);
}

static const char *join(struct document *document, const char *start, const char *part)
{
	return *part ? document_printf(document, "%s%s%s", start, *start ? ", " : "", part) : start;
}

static const char *counted(struct document *document, double count, const char *noun)
{
	return document_printf(document, "%s %s%s", text_count(count).text, noun, count == 1 ? "" : "s");
}

static void add_description(const struct report *report)
{
	const struct profile *profile = report->profile;
	const struct profile_info *info = &profile->info;
	struct document *document = report->document;
	const char *mode = profile_string(profile, info->mode);
	const char *event = profile_string(profile, info->event);
	const char *line = profile_string(profile, info->target);

	if (info->duration)
		line = join(document, line,
			    document_printf(document, "recorded for %s", text_time((double)info->duration).text));
	if (info->frequency > 0)
		line = join(document, line, document_printf(document, "%s Hz", text_count(info->frequency).text));
	if (*mode && strcmp(mode, "cpu") != 0)
		line = join(document, line, document_printf(document, "%s mode", mode));
	if (*event && strcmp(event, "cpu-clock") != 0)
		line = join(document, line, document_printf(document, "event %s", event));
	if (info->host)
		line = join(document, line, document_printf(document, "on %s", profile_string(profile, info->host)));
	if (*line)
		vec_push(&document->heading, line);
}

static const char *split_text(const struct report *report)
{
	const struct cost *whole = &report->whole;
	const struct {
		const char *name;
		double weight;
	} parts[] = { { "user", whole->user }, { "kernel", whole->kernel }, { "waiting", whole->waiting } };
	const char *text = "";

	if (whole->total <= 0 || (whole->kernel == 0 && whole->waiting == 0))
		return text;
	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		if (parts[i].weight > 0)
			text = join(report->document, text,
				    document_printf(report->document, "%.1f%% %s", 100 * parts[i].weight / whole->total,
						    parts[i].name));
	}
	return document_printf(report->document, " (%s)", text);
}

/* A thread that changed its name is several in the profile. */
static double count_threads(const struct profile *profile)
{
	AUTO_TABLE struct table seen = TABLE_OF_KEYS(uint32_t[2]);

	for (uint32_t i = 0; i < profile->threads.len; i++) {
		const struct thread *thread = profile_thread(profile, i);

		table_insert(&seen, (uint32_t[]){ thread->tid, thread->tid ? thread->pid : i }, NULL);
	}
	return (double)seen.len;
}

static void add_total_line(const struct report *report)
{
	struct document *document = report->document;
	const char *name = metric_name(report->profile, report->metric);
	const char *line = document_printf(document, "Total %s: %s%s", name,
					   metric_text(document->unit, document->total).text, split_text(report));

	if (document->features & SHOW_SAMPLES)
		line = join(document, line, counted(document, report->whole.samples, "sample"));
	if ((document->features & HAS_BYTES) && strcmp(name, METRIC_BYTES) != 0)
		line = join(document, line,
			    document_printf(document, "%s allocated", text_bytes(report->whole.bytes).text));
	if (document->features & SHOW_HELD)
		line = join(document, line, document_printf(document, "%s held", text_bytes(report->whole.held).text));
	double threads = count_threads(report->profile);
	if (threads > 1)
		line = join(document, line, counted(document, threads, "thread"));
	vec_push(&document->heading, line);
}

void heading_add_totals(struct report *report)
{
	const struct profile_info *info = &report->profile->info;
	struct document *document = report->document;
	const char *name = metric_name(report->profile, report->metric);

	add_description(report);
	add_total_line(report);
	vec_push(&document->fields, { "unit", heading_unit_name(report->profile, report->metric, name) });
	vec_push(&document->fields, { "total", .number = document_weight_for_programs(document, document->total) });
	vec_push(&document->fields, { "samples", .number = report->options->input_samples });
	vec_push(&document->fields, { "selected_samples", .number = report->whole.samples });
	vec_push(&document->fields, { "metric", name });
	if (info->duration)
		vec_push(&document->fields, { "duration", .number = (double)info->duration / NS_PER_S });
	if (info->taken > 0) {
		vec_push(&document->fields, { "lost_samples", .number = profile_tally_total(&info->lost) });
		vec_push(&document->fields, { "incomplete_samples", .number = profile_tally_total(&info->incomplete) });
	}
}

static bool has_executing_lines(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->frames.len; i++)
		if (profile_frame(profile, i)->line)
			return true;
	return false;
}

void heading_add_warnings(struct report *report)
{
	const struct profile_info *info = &report->profile->info;
	struct document *document = report->document;
	double lost = profile_tally_total(&info->lost);
	double incomplete = profile_tally_total(&info->incomplete);

	if (lost > 0)
		vec_push(&document->notes, document_printf(document, "The recording lost %s of %s samples.",
							   text_count(lost).text, text_count(info->taken).text));
	if (incomplete > 0)
		vec_push(&document->notes,
			 document_printf(
				 document,
				 "%s of %s user stacks did not reach their entry point, so their callers' totals "
				 "are too low.",
				 text_count(incomplete).text, text_count(info->user_stacks).text));
	if (report->options->by == BY_LINE && !has_executing_lines(report->profile))
		vec_push(&document->notes,
			 "The profile has no executing lines, so each row is a whole function. Record with --lines.");
}

void heading_add_notes(struct report *report)
{
	const struct profile *profile = report->profile;
	struct document *document = report->document;

	vec_each (name, &profile->info.lower_bounds)
		vec_push(&document->notes, document_printf(document, "The figures for %s are lower bounds.",
							   profile_string(profile, *name)));
	vec_each (note, &profile->info.notes)
		vec_push(&document->notes, profile_string(profile, *note));
}

#include "cli/span.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/span.h"
#include "profile/timeline.h"

#include <math.h>

#define HALF_A_DAY (12 * 3600)

const struct option_row span_option_rows[] = {
	{ "from", 0, "TIME", option_string, offsetof(struct span_arguments, from),
	  "Only from this far into a profile that has a timeline, such as 1.5 (seconds) or 200ms, or from a local "
	  "time, such as 14:03:05.2 or 2026-03-01T14:03:05." },
	{ "to", 0, "TIME", option_string, offsetof(struct span_arguments, to), "Only up to this time." },
	{ 0 },
};

/* A time of day is taken on the day that puts it nearest to the recording. */
static struct error *parse_local_time(const char *text, const struct profile_info *info, double *at)
{
	time_t middle = (time_t)((info->start_time + info->duration / 2) / NS_PER_S);
	bool has_date = strchr(text, '-');
	struct tm local;
	char *rest = "";

	localtime_r(&middle, &local);
	const char *end = strptime(text, !has_date ? "%H:%M:" : strchr(text, 'T') ? "%FT%H:%M:" : "%F %H:%M:", &local);
	double seconds = end ? strtod(end, &rest) : 0;
	if (!end || rest == end || *rest || !(seconds >= 0 && seconds < 61))
		return error_new("'%s' is not a time: write 14:03:05.2 or 2026-03-01T14:03:05", text);
	if (!info->start_time)
		return error_new("the profile does not say when it began: give seconds from its start");
	local.tm_sec = 0;
	local.tm_isdst = -1;
	time_t minute = mktime(&(struct tm[]){ local }[0]);
	if (!has_date && labs(minute - middle) > HALF_A_DAY) {
		local.tm_mday += minute > middle ? -1 : 1;
		minute = mktime(&local);
	}
	*at = ((double)(minute - (time_t)(info->start_time / NS_PER_S)) + seconds) * NS_PER_S -
	      (double)(info->start_time % NS_PER_S);
	return NULL;
}

static struct error *parse_time(const char *text, const struct profile *profile, double *at)
{
	uint64_t length = 0;

	if (strchr(text, ':'))
		return parse_local_time(text, &profile->info, at);
	TRY(option_offset(NULL, text, &length));
	*at = (double)length;
	return NULL;
}

struct error *span_start(const struct span_arguments *arguments, const struct profile *profile, double *from)
{
	*from = 0;
	if (arguments->from)
		TRY(error_wrap(parse_time(arguments->from, profile, from), "--from"));
	*from = fmax(*from, 0);
	return NULL;
}

struct error *span_apply(const struct span_arguments *arguments, struct profile **profile)
{
	double from, to = INFINITY;

	if (!arguments->from && !arguments->to)
		return NULL;
	TRY(span_start(arguments, *profile, &from));
	if (arguments->to)
		TRY(error_wrap(parse_time(arguments->to, *profile, &to), "--to"));
	TRY(error_wrap(timeline_require(*profile), arguments->from ? "--from" : "--to"));
	AUTO_TIMELINE timeline = timeline_init(*profile);
	if (from >= timeline.end || to <= 0)
		return error_new("the span lies outside the recording, which is %s long", text_time(timeline.end).text);
	if (from >= to)
		return error_new("--to must be later than --from");
	AUTO_FREE char *note = mem_printf("This is the span from %.3f to %.3f s of a recording of %s.", from / NS_PER_S,
					  fmin(to, timeline.end) / NS_PER_S, text_time(timeline.end).text);
	profile_add_once(*profile, &(*profile)->info.notes, note);
	profile_keep_span(profile, from, to);
	return NULL;
}

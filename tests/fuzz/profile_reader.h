/* What the fuzzers of the profile readers share. */
#pragma once

#include "formats/format.h"
#include "formats/input/reading.h"
#include "formats/read_back.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns NULL if the bytes are refused. */
static struct profile *read_bytes(const void *data, size_t size)
{
	struct profile *profile = NULL;
	FILE *file = mem_check(fmemopen((void *)data, size, "r"));

	error_destroy(read_profile(file, &(struct read_request){ .addresses = true }, &profile));
	fclose(file);
	return profile;
}

static void write_and_check(const struct profile *profile, profile_writer *write, bool keeps_total)
{
	AUTO_VEC struct byte_vec bytes = { 0 };
	const struct write_options options = { .compact = true, .annotate = true, .lines = true };
	AUTO_FREE struct error *refusal = read_back_check(profile, write, &options);

	if (refusal)
		return;
	struct output *out = output_to_memory(&bytes, 0);
	write(profile, &options, out);
	error_destroy(output_finish(out));
	double total = profile_total(profile, profile_default_metric(profile));
	if (!keeps_total)
		return;
	AUTO(profile) again = read_bytes(bytes.items, bytes.len);
	if (!again || fabs(profile_total(again, profile_default_metric(again)) - total) > total * 1e-9)
		abort();
}

/* Bytes that `reader` accepts are read again by their content, and what that gives must survive every writer. */
static int fuzz_reader(const struct reader *reader, const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	AUTO(profile) scratch = profile_create();
	struct reading reading = { .profile = scratch, .request = &(struct read_request){ .metric = "cycles" } };
	FILE *file = mem_check(fmemopen((void *)data, size, "r"));

	source_init(&reading.source, file);
	bool is_recognized = reader->recognizes(&reading.source);
	struct error *error = reader->read(&reading);
	AUTO(profile) profile = error && is_recognized ? NULL : read_bytes(data, size);
	error_destroy(error);
	source_deinit(&reading.source);
	fclose(file);
	if (!profile)
		return 0;
	write_and_check(profile, speedscope_write, true);
	write_and_check(profile, pprof_write, true);
	write_and_check(profile, otlp_write, true);
	write_and_check(profile, firefox_write, true);
	write_and_check(profile, trace_write, true);
	write_and_check(profile, folded_write, false);
	write_and_check(profile, landmarks_write, false);
	return 0;
}

#include "formats/input/reading.h"
#include "replay/replay.h"
#include "symbols/symbolizer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* In a hurry, it reads no symbols, which have a fuzzer of their own. */
	static const atomic_bool hurry = true;
	struct symbol_options options = { .hurry = &hurry };
	struct read_request request = {
		.addresses = size % 2, .times = true, .other_reader = &replay_reader, .other_options = &options
	};
	AUTO(profile) profile = NULL;

	if (size < 8 || memcmp(data, "PERFILE2", 8) != 0)
		return -1;
	FILE *file = mem_check(fmemopen((void *)data, size, "r"));
	error_destroy(read_profile(file, &request, &profile));
	fclose(file);
	if (profile &&
	    profile_total(profile, profile_find_metric(profile, METRIC_SAMPLES)) < profile->info.taken * 0.999)
		abort();
	return 0;
}

#include "tests/fuzz/jit_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_jit_file(perf_map_read, data, size);
	return 0;
}

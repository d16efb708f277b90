/* What serve --otlp reads: a file of headers, and a collector's answer. */
#include "formats/format.h"
#include "serve/push/endpoint.h"
#include "serve/push/headers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = mem_copy(data, size);
	CLEANUP(headers_deinit) struct headers headers = { 0 };
	FILE *file = mem_check(fmemopen(text, size ? size : 1, "r"));
	int64_t rejected;

	error_destroy(headers_read(file, &headers));
	fclose(file);
	vec_each (header, &headers) {
		if (!*header->name || strpbrk(header->name, "\r\n: ") || strpbrk(header->value, "\r\n"))
			abort();
	}
	if (endpoint_parse_retry_after(text, 1000) > 24 * 3600e9)
		abort();
	free(otlp_read_answer(&(struct byte_vec){ text, size }, size % 2, &rejected));
	return 0;
}

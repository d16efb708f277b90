/* The headers that the server reads from anyone who can connect. */
#include "base/memory.h"
#include "serve/access.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = mem_copy(data, size);
	struct access_address address;

	error_destroy(access_parse_address(text, &address));
	if (access_host_is_loopback(text) && text[0] != '[' && strncmp(text, "127.", 4) != 0 &&
	    strncasecmp(text, "localhost", 9) != 0)
		abort();
	if (access_token_matches("token", text) && strcmp(strrchr(text, ' '), " token") != 0)
		abort();
	return 0;
}

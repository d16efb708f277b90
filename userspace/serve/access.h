/* Who may ask. A profile shows what every process is doing, so anything beyond loopback needs a token. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <sys/socket.h>

struct access_address {
	struct sockaddr_storage socket;
	socklen_t size;
	bool loopback;
};

/* From "127.0.0.1:6060", "[::1]:6060", "localhost:6060", or ":6060" for every IPv4 address. No name is looked up. */
MUST_USE struct error *access_parse_address(const char *text, struct access_address *address);
/* The file's one word. The caller frees it. */
MUST_USE struct error *access_read_token(const char *path, char **token);

/* A web page can reach a loopback port through a name of its own (DNS rebinding), but cannot forge the Host header.
 * `header` may be NULL. */
bool access_host_is_loopback(const char *header);
/* Its time does not depend on how much of the token is right. `header` is the Authorization header, or NULL. */
bool access_token_matches(const char *token, const char *header);

#include "serve/access.h"

#include "base/memory.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define MAX_TOKEN_SIZE 4096
#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The port, or -1. */
static long parse_port(const char *text)
{
	size_t digits = strspn(text, "0123456789");
	long port = digits && digits <= 5 && !text[digits] ? strtol(text, NULL, 10) : -1;

	return port <= UINT16_MAX ? port : -1;
}

static bool parse_host(const char *text, size_t size, uint16_t port, struct access_address *address)
{
	bool bracketed = size >= 2 && text[0] == '[' && text[size - 1] == ']';
	AUTO_FREE char *host = bracketed ? mem_copy(text + 1, size - 2) : mem_copy(text, size);
	struct sockaddr_in6 six = { AF_INET6, htons(port) };
	struct sockaddr_in four = { AF_INET, htons(port), { htonl(*host ? INADDR_LOOPBACK : INADDR_ANY) } };

	if (bracketed) {
		if (inet_pton(AF_INET6, host, &six.sin6_addr) != 1)
			return false;
		*address = (struct access_address){ .size = sizeof(six),
						    .loopback = IN6_IS_ADDR_LOOPBACK(&six.sin6_addr) };
		memcpy(&address->socket, &six, sizeof(six));
		return true;
	}
	if (*host && strcasecmp(host, "localhost") != 0 && inet_pton(AF_INET, host, &four.sin_addr) != 1)
		return false;
	*address = (struct access_address){ .size = sizeof(four),
					    .loopback =
						    ntohl(four.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET };
	memcpy(&address->socket, &four, sizeof(four));
	return true;
}

struct error *access_parse_address(const char *text, struct access_address *address)
{
	const char *colon = strrchr(text, ':');
	long port = colon ? parse_port(colon + 1) : -1;

	if (port < 0 || !parse_host(text, (size_t)(colon - text), (uint16_t)port, address))
		return error_new(
			"cannot listen on '%s': write an IP address and a port, as in 127.0.0.1:6060 or [::1]:6060",
			text);
	return NULL;
}

bool access_host_is_loopback(const char *header)
{
	struct access_address address;

	if (!header)
		return false;
	/* Any port will do: an SSH tunnel changes it. */
	const char *colon = strrchr(header, ':');
	size_t size = colon && parse_port(colon + 1) >= 0 ? (size_t)(colon - header) : strlen(header);
	return parse_host(header, size, 0, &address) && address.loopback;
}

struct error *access_read_token(const char *path, char **token)
{
	char text[MAX_TOKEN_SIZE + 2] = "";
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, MAX_TOKEN_SIZE + 1, file) : 0;
	int failure = !file || ferror(file) ? errno : 0;

	if (file)
		fclose(file);
	if (failure)
		return error_errno(failure, "cannot read the token in %s", path);
	const char *start = text + strspn(text, BYTE_ORDER_MARK BLANKS);
	const char *end = start;
	while (*end > ' ' && *end <= '~')
		end++;
	if (size > MAX_TOKEN_SIZE || end == start || end + strspn(end, BLANKS) != text + size)
		return error_new("cannot use the token in %s: it must be one word of 1 to %d ASCII characters, such as "
				 "'openssl rand -hex 32' prints",
				 path, MAX_TOKEN_SIZE);
	*token = mem_copy(start, (size_t)(end - start));
	return NULL;
}

bool access_token_matches(const char *token, const char *header)
{
	static const char scheme[] = "Bearer ";

	if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
		return false;
	const char *given = header + strlen(scheme);
	given += strspn(given, " ");

	size_t size = strlen(token);
	/* Volatile, so that the compiler cannot leave the loop at the first difference. */
	volatile size_t difference = size ^ strlen(given);
	for (size_t i = 0; given[i]; i++)
		difference |= (unsigned char)(given[i] ^ token[i % size]);
	return difference == 0;
}

/* Linked into the static binary only. A static glibc can load shared libraries, but crashes unless the machine's glibc
 * is the very version that it was built from. So this binary loads none. */
#include "base/library.h"
#include "base/memory.h"

#include <capstone/capstone.h>
#include <event2/bufferevent_ssl.h>
#include <nss.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

void *__wrap_dlopen(const char *path, int flags);
char *__wrap_dlerror(void);

void *__wrap_dlopen(const char *path, int flags)
{
	return NULL;
}

char *__wrap_dlerror(void)
{
	return "the static build of flametap loads no libraries";
}

/* Naming a function here links it in. */
void *library_built_in(const char *name)
{
	static const struct {
		const char *name;
		void *function;
	} functions[] = {
#define FUNCTION(name) { #name, (void *)(name) },
#include "annotate/capstone.def"
#include "serve/push/tls.def"
	};

	for (size_t i = 0; i < ARRAY_LEN(functions); i++) {
		if (strcmp(functions[i].name, name) == 0)
			return functions[i].function;
	}
	return NULL;
}

/* "files" and "dns" are part of glibc itself. Other sources in nsswitch.conf are libraries. */
__attribute__((constructor)) static void use_built_in_name_services(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
	__nss_configure_lookup("services", "files");
	__nss_configure_lookup("protocols", "files");
	__nss_configure_lookup("hosts", "files dns");
}

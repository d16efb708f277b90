/* Linked into the static binary only. A static glibc can load shared libraries, but crashes unless the machine's glibc
 * is the very version that it was built from. So this binary loads none. */
#include <nss.h>
#include <stddef.h>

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

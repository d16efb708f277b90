#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

struct error *library_load(const char *file, const char *const *names, size_t count, void *pointers)
{
	void *library = library_built_in ? NULL : dlopen(file, RTLD_NOW | RTLD_NODELETE);

	for (size_t i = 0; i < count; i++) {
		void *function = library	    ? dlsym(library, names[i])
				 : library_built_in ? library_built_in(names[i])
						    : NULL;

		if (!function)
			return error_new("%s", dlerror());
		memcpy((void **)pointers + i, &function, sizeof(function));
	}
	return NULL;
}

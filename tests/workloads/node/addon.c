/* A Node add-on that is one function: it burns a little time, and calls its argument. Node's ABI is stable, so the few
 * declarations here serve for every version. */
#include "tests/workloads/burn.h"

#include <stddef.h>

int napi_get_cb_info(void *env, void *call, size_t *count, void **arguments, void **self, void **data);
int napi_call_function(void *env, void *self, void *function, size_t count, void **arguments, void **result);
int napi_create_function(void *env, const char *name, size_t length, void *(*body)(void *, void *), void *data,
			 void **result);
void *napi_register_module_v1(void *env, void *exports);

FRAME static void *in_add_on(void *env, void *call)
{
	void *function, *result = NULL;

	napi_get_cb_info(env, call, &(size_t){ 1 }, &function, NULL, NULL);
	spin(100000);
	napi_call_function(env, function, function, 0, NULL, &result);
	return result;
}

void *napi_register_module_v1(void *env, void *exports)
{
	napi_create_function(env, "", 0, in_add_on, NULL, &exports);
	return exports;
}

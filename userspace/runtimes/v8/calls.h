/* In most releases of Node 24, Maglev inlines functions but records no positions. The functions that are running at
 * each of its calls are still known, since V8 must be able to rebuild their frames when it deoptimises. */
#pragma once

#include "runtimes/v8/heap.h"

/* `offset` is a return address in the code. `functions` are SharedFunctionInfos, outermost first. False ends the visit.
 */
typedef bool v8_call_visitor(void *context, uint32_t offset, const struct u64_vec *functions);

/* False if the visit was ended, or something could not be read. */
bool v8_calls_each(const struct v8_heap *heap, uint64_t code, uint64_t data, v8_call_visitor *visit, void *context);

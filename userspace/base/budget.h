/* The memory that this process allows itself, all threads together. Until it is set, there is no limit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUDGET_LEAST ((uint64_t)32 << 20)

enum budget_level {
	BUDGET_AMPLE,
	BUDGET_TIGHT, /* caches should go */
	BUDGET_SPENT, /* nothing optional should be loaded */
	BUDGET_OVER,
};

/* Bytes of resident memory. 0 stands for half of what the machine and our cgroups have free. What ulimit leaves of the
 * address space is a second budget. Call it before threads start. */
void budget_set(uint64_t bytes);
uint64_t budget_limit(void);

/* These are cheap, and use a measurement that may be some milliseconds old. */
enum budget_level budget_level(void);
/* The bytes that may be added before the budget is spent. */
size_t budget_room(void);
/* For what can be done without. It remembers a refusal. */
bool budget_allows(size_t bytes);
void budget_refuse(void); /* for one that the caller decides on */
/* True if there was a refusal since the last call. */
bool budget_take_refusal(void);
/* After much was freed: gives it back to the system, and measures again. */
void budget_settle(void);

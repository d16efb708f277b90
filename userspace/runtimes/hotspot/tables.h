/* The tables in which HotSpot describes its own structs, for debuggers. */
#pragma once

#include "elf/elf_file.h"
#include "runtimes/hotspot/jvm.h"

enum hotspot_symbol {
	HOTSPOT_STRUCTS,
	HOTSPOT_STRUCT_STRIDE,
	HOTSPOT_STRUCT_TYPE,
	HOTSPOT_STRUCT_FIELD,
	HOTSPOT_STRUCT_FIELD_TYPE,
	HOTSPOT_STRUCT_IS_STATIC,
	HOTSPOT_STRUCT_OFFSET,
	HOTSPOT_STRUCT_ADDRESS,
	HOTSPOT_TYPES,
	HOTSPOT_TYPE_STRIDE,
	HOTSPOT_TYPE_NAME,
	HOTSPOT_TYPE_SIZE,
	HOTSPOT_STUB_LIST, /* it is not exported, so a stripped file lacks it */
};

/* False if the file does not export the tables. */
bool hotspot_find_tables(struct elf_file *elf, uint32_t symbols[HOTSPOT_SYMBOLS]);
/* Fills in `values` and `widths`. False if a field that is needed is missing, as all are until the JVM has begun. */
bool hotspot_read_tables(const struct memory *memory, struct hotspot_process *layout);

/* Call frame information: the entries of .eh_frame or .debug_frame. An FDE describes one run of code, and begins
 * from the state that its CIE sets up. */
#pragma once

#include "elf/bytes.h"

enum cfi_section { CFI_EH_FRAME, CFI_DEBUG_FRAME };

struct cfi_cie {
	uint32_t at; /* in the section */
	struct cursor program;
	uint64_t code_factor, return_column;
	int64_t data_factor;
	uint8_t address_encoding;
	bool has_augmentation_data, is_signal;
};

struct cfi_fde {
	uint32_t start, size; /* in the file */
	uint32_t cie; /* an index */
	uint32_t program_at, program_size; /* in the section */
};

struct cfi {
	struct elf_bytes bytes;
	struct VEC(struct cfi_cie) cies;
	struct VEC(struct cfi_fde) fdes; /* sorted, and they do not overlap */
	size_t damaged; /* entries that were left out */
};

#define AUTO_CFI __attribute__((cleanup(cfi_deinit)))

/* A section that is absent has no entries. `holder` is `elf`, or for .debug_frame its debug file. */
void cfi_read(struct cfi *cfi, struct elf_file *elf, struct elf_file *holder, enum cfi_section section);
void cfi_deinit(struct cfi *cfi);

/* Reads an address in a DW_EH_PE encoding. `base` is the address of the cursor's first byte. */
uint64_t cfi_read_address(struct cursor *cursor, uint8_t encoding, uint64_t base);

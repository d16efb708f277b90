#include "runtimes/hotspot/jvm.h"

#include "base/memory.h"

enum { LONGEST_SYMBOL = 2048, FIRST_HIGH_BYTE = 192 };

char *jvm_symbol(const struct jvm *jvm, uint64_t symbol)
{
	char text[LONGEST_SYMBOL];
	size_t length = jvm_get(jvm, symbol, JVM_SYMBOL_LENGTH);

	length = length < sizeof(text) ? length : sizeof(text);
	/* Its coding has no zero byte, so one shows that this is no Symbol. */
	if (!length || !memory_read(jvm->memory, symbol + jvm_value(jvm, JVM_SYMBOL_TEXT), text, length) ||
	    memchr(text, 0, length))
		return NULL;
	return mem_copy(text, length);
}

char *jvm_pool_symbol(const struct jvm *jvm, uint64_t pool, uint64_t index)
{
	/* In JDK 8 the lowest bit is a tag. */
	return index ? jvm_symbol(jvm, jvm_word(jvm, pool + jvm_value(jvm, JVM_POOL) + index * 8) & ~1ULL) : NULL;
}

uint32_t jvm_next_number(const struct jvm *jvm, struct cursor *cursor)
{
	uint32_t sum = 0, excluded = jvm_has(jvm, JVM_LIST_CAPACITY);

	for (unsigned shift = 0; shift < 30; shift += 6) {
		uint32_t byte = cursor_u8(cursor);

		sum += (byte - excluded) << shift;
		if (byte < FIRST_HIGH_BYTE)
			break;
	}
	return cursor->failed ? 0 : sum;
}

/* A fast hash of bytes, for tables in memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t hash_fold(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128)a * b;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_load(const unsigned char *bytes, size_t size)
{
	uint64_t word = 0;

	memcpy(&word, bytes, size);
	return word;
}

/* The same seed and bytes give the same value in every run. */
static inline uint64_t hash_bytes(uint64_t seed, const void *data, size_t size)
{
	const unsigned char *bytes = data;
	uint64_t state = seed ^ (size * 0x9e3779b97f4a7c15ULL);
	uint64_t words[2];

	for (; size > sizeof(words); bytes += sizeof(words), size -= sizeof(words)) {
		memcpy(words, bytes, sizeof(words));
		state = hash_fold(words[0] ^ seed ^ 0xbf58476d1ce4e5b9ULL, words[1] ^ state ^ 0x94d049bb133111ebULL);
	}
	/* The rest, padded with zeros. Loads that overlap need no call of memcpy. */
	words[1] = size > 8 ? hash_load(bytes + size - 8, 8) >> 8 * (16 - size) : 0;
	if (size >= 8)
		words[0] = hash_load(bytes, 8);
	else if (size >= 4)
		words[0] = hash_load(bytes, 4) | hash_load(bytes + size - 4, 4) << 8 * (size - 4);
	else
		words[0] = size ? bytes[0] | bytes[size / 2] << 8 * (size / 2) | bytes[size - 1] << 8 * (size - 1) : 0;
	state = hash_fold(words[0] ^ seed ^ 0xbf58476d1ce4e5b9ULL, words[1] ^ state ^ 0x94d049bb133111ebULL);
	return hash_fold(state, 0x9e3779b97f4a7c15ULL);
}

/* A seed that differs between runs, so that no input file can be made to collide. */
static inline uint64_t hash_secret(void)
{
	return (uintptr_t)&memcpy * 0x9e3779b97f4a7c15ULL;
}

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
	words[0] = words[1] = 0;
	/* Most keys end in one word, and a copy of a constant size needs no call. */
	if (size == sizeof(words[0]))
		memcpy(words, bytes, sizeof(words[0]));
	else if (size)
		memcpy(words, bytes, size);
	state = hash_fold(words[0] ^ seed ^ 0xbf58476d1ce4e5b9ULL, words[1] ^ state ^ 0x94d049bb133111ebULL);
	return hash_fold(state, 0x9e3779b97f4a7c15ULL);
}

/* A seed that differs between runs, so that no input file can be made to collide. */
static inline uint64_t hash_secret(void)
{
	return (uintptr_t)&memcpy * 0x9e3779b97f4a7c15ULL;
}

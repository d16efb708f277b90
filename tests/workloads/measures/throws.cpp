// throws: throws 2,000 exceptions through three calls of descend each, and prints a sum of what it caught.
#include "tests/workloads/burn.h"

#include <cstdio>
#include <stdexcept>
#include <string>

namespace pit
{
// NOLINTNEXTLINE(misc-no-recursion)
FRAME int descend(int depth, int value)
{
	std::string guard(100, 'x');

	if (depth == 0)
		throw std::runtime_error(std::to_string(value));
	return descend(depth - 1, value + depth) + static_cast<int>(guard.size());
}
} // namespace pit

int main()
{
	long sum = 0;

	for (int i = 0; i < 2000; i++) {
		try {
			sum -= pit::descend(2, i);
		} catch (const std::runtime_error &error) {
			sum += strtol(error.what(), nullptr, 10);
		}
	}
	printf("%ld\n", sum);
}

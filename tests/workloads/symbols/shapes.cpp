// C++ with names that are hard to shorten, and enough of the standard library to have thousands of inlined calls.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace geometry
{
namespace
{
[[gnu::noipa]] int local(int value)
{
	return value * 3;
}
} // namespace

template <typename T> struct Shape {
	[[gnu::noipa]] T operator()(T side, const std::string &name) const
	{
		return local(side) + static_cast<T>(name.size());
	}
};
} // namespace geometry

int main(int argc, char **argv)
{
	std::vector<std::string> words(argv, argv + argc);
	std::map<std::string, int> ordered;
	std::unordered_map<int, std::vector<std::string>> by_size;
	std::function<int(int)> twice = [&](int value) { return value * 2 + static_cast<int>(words.size()); };

	std::stable_sort(words.begin(), words.end(), [](auto &a, auto &b) { return a.size() < b.size(); });
	for (const auto &word : words) {
		ordered[word] += geometry::Shape<int>()(twice(argc), word);
		by_size[ordered[word]].push_back(word + std::to_string(argc));
	}
	std::printf("%zu\n", by_size.size());
}

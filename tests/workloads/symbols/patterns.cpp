// One unit of the benchmark's large program: some megabytes of DWARF, and time spread over many inlined calls.
#include <algorithm>
#include <map>
#include <regex>
#include <string>
#include <vector>

extern "C" std::size_t work(int seed)
{
	const std::regex pattern("([a-z]+)(\\d+)@(example|test)\\.(org|net)");
	std::map<std::string, int> counts;
	std::vector<std::string> names;
	std::smatch match;

	for (int i = 0; i < 100; i++) {
		const std::string text = "to user" + std::to_string(seed * i % 97) + "@example.org";
		if (std::regex_search(text, match, pattern))
			names.push_back(match[1].str() + match[2].str());
	}
	std::sort(names.begin(), names.end());
	for (const auto &name : names)
		counts[name]++;
	return counts.size();
}

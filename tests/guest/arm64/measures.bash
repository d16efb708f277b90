# Probes on the functions of C, C++ and Go, whose arguments and return addresses are in registers.
# files: build/workloads/measures/allocs build/workloads/measures/goroutines build/workloads/measures/throws
# files: build/workloads/measures/leaks /usr/bin/jq
# shellcheck shell=bash

MEASURES=$WORKLOADS/measures

test_a_Go_program_whose_stacks_grow_has_exact_counts_and_arguments() {
	"$FLAMETAP" record --count-calls main.descend:arg1 --metric calls -o p.folded -o p.json -- "$MEASURES/goroutines" >with 2>log
	assert_equal "$(cat with)" "$("$MEASURES/goroutines")"
	assert_samples p.folded ';main.descend$' 8008 8008
	assert_equal "$(info p.json '.distributions[].sum')" "$((8 * 1000 * 1001 / 2))"
}

test_a_program_that_throws_gives_the_same_result_under_probes() {
	"$FLAMETAP" record --count-calls 'pit::descend:arg1,__cxa_throw' --metric calls -o p.folded -- "$MEASURES/throws" >with 2>log
	assert_equal "$(cat with)" "$("$MEASURES/throws")"
	assert_samples p.folded ';_start;.*;main;.*pit::descend$' 6000 6000
	assert_samples p.folded ';_start;.*;pit::descend;__cxa_throw$' 2000 2000
}

test_each_way_of_allocating_has_its_bytes_and_none_is_counted_twice() {
	local way bytes
	"$FLAMETAP" record --allocs --metric bytes -o p.folded -- "$MEASURES/allocs" >truth 2>log
	assert_between "$(awk '{ sum += $2 } END { print sum }' truth)" 2e9 3e9
	while read -r way bytes _; do
		assert_near "$(samples p.folded ";main;$way;")" "$bytes" 5
	done <truth
}

test_what_each_way_of_allocating_holds_is_exact() {
	local way bytes
	"$FLAMETAP" record --leaks -o p.folded -- "$MEASURES/leaks" >truth 2>log
	assert_equal "$(grep -c . truth)" 13
	while read -r way bytes; do
		assert_samples p.folded ";main;$way;" "$bytes" "$bytes"
	done < <(grep . truth)
}

test_a_kernel_that_lacks_the_full_sampler_is_refused_in_one_line() {
	local status=0
	FLAMETAP_TEST_LIMITS=basic=1 "$FLAMETAP" record -o p.folded -- true 2>log || status=$?
	assert_equal "$status $(wc -l <log)" '2 1'
	assert_contains "$(cat log)" 'needs Linux 6.1 or later'
	FLAMETAP_TEST_LIMITS=basic=1 "$FLAMETAP" doctor >findings || status=$?
	assert_equal "$status" 1
	grep 'MISSING.*needs Linux 6.1' findings
}

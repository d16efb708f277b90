# The walk, as each kernel's verifier and signal frames have it.
# files: /usr/bin/jq build/workloads/unwind/frames-pie build/workloads/unwind/go-stripped tests/e2e/unwinding.bash
# files: build/workloads/changing/swapper build/workloads/changing/a.so build/workloads/changing/b.so
# shellcheck shell=bash
# shellcheck source=tests/e2e/unwinding.bash
source "$ROOT/tests/e2e/unwinding.bash"

test_hard_frames_are_crossed_in_the_kernel_and_over_copies() {
	local way
	for way in auto copy; do
		# shellcheck disable=SC2016
		record -F 199 --unwind $way -- sh -c 'for shape in realigned in_signal assembly "recursion 900"; do
			"$0" 0.3 $shape
		done' "$UNWIND/frames-pie"
		assert_chain "$MAIN;(realigned;with_alloca|in_signal;bare_fault;$ANY;handler|assembly;bare|recursion(;descend)+)"
		assert_samples p.folded ';handler;leaf'
		assert_equal "$(grep -m1 'descend;leaf' p.folded | grep -o descend | wc -l)" 900
	done
}

test_code_that_is_swapped_for_its_twin_has_its_own_name() {
	cp "$WORKLOADS"/changing/{a,b}.so .
	# shellcheck disable=SC2016
	record -F 199 -- sh -c 'for way in dlopen fixed mprotect mremap; do "$0" $way 0.4 0.1 apart; done' \
		"$WORKLOADS/changing/swapper"
	refute_samples p.folded 'for_a;in_b|for_b;in_a'
	assert_share_at_least p.folded "$MAIN;for_.;in_." 80 ';for_.;(in_|\[)'
}

test_a_frameless_leaf_in_Go_keeps_its_callers() {
	record -F 499 -- "$UNWIND/go-stripped" 1
	assert_samples p.folded ';main.leaf'
	assert_equal "$(samples p.folded "^$ANY;runtime.goexit;$ANY;main.work;main.caller;main.leaf")" \
		"$(samples p.folded ';main.leaf')"
}

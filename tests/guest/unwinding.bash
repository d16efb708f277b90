# The walk, as each kernel's verifier and signal frames have it.
# files: /usr/bin/jq build/workloads/unwind/frames-pie build/workloads/unwind/go-stripped tests/e2e/unwinding.bash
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

test_a_frameless_leaf_in_Go_keeps_its_callers() {
	record -F 499 -- "$UNWIND/go-stripped" 1
	# Until the table is loaded, a copy of Go's signal stack cannot lead back to the goroutine's, and is marked.
	grep -vF ';[incomplete];main.leaf;runtime.sigreturn' p.folded >rest.folded
	assert_samples rest.folded ';main.leaf'
	assert_equal "$(samples rest.folded "^$ANY;runtime.goexit;$ANY;main.work;main.caller;main.leaf")" \
		"$(samples rest.folded ';main.leaf')"
}

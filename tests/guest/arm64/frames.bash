# The exact chain of frames, as each toolchain describes them, in the kernel and over copies.
# files: build/workloads/unwind/frames-pie build/workloads/unwind/frames-signed build/workloads/unwind/frames-clang
# files: build/workloads/unwind/frames-static build/workloads/unwind/frames-untabled build/workloads/measures/throws
# files: /usr/bin/jq tests/e2e/unwinding.bash tests/guest/arm64/helpers.sh
# shellcheck shell=bash
# shellcheck source=tests/guest/arm64/helpers.sh
source "$ROOT/tests/guest/arm64/helpers.sh"

# assert_shapes VARIANT WAY
assert_shapes() {
	local chain chains=('realigned;with_alloca' 'in_signal;bare_fault;__kernel_rt_sigreturn;handler'
		"sorting(;$ANY)+;compare" 'assembly;bare')
	# shellcheck disable=SC2016
	record --unwind "$2" -- sh -c 'for shape in realigned in_signal sorting assembly in_thread in_context \
		many_signals clock_loop page_faults; do "$0" 0.25 $shape; done; LD_BIND_NOT=1 "$0" 0.25 library_calls' "$UNWIND/frames-$1"
	only "^frames-$1;"
	assert_whole_share 99.5
	assert_chain "($MAIN;($(IFS='|' && echo "${chains[*]}"))|^$ANY;$ANY(;$ANY;thread_main)?)"
	for chain in "${chains[@]}"; do
		assert_samples p.folded "$MAIN;$chain;leaf" 10
	done
	assert_samples p.folded "^$ANY;$ANY;$ANY;thread_main;leaf" 10
	assert_samples p.folded "^$ANY;[^;]*(context|libc)[^;]*;leaf" 10
	assert_samples p.folded "$MAIN;page_faults;.*;do_page_fault"
}

test_GCC_without_frame_pointers() {
	assert_shapes pie auto
}

test_signed_return_addresses() {
	assert_shapes signed auto
}

test_clang_which_describes_no_epilogue() {
	assert_shapes clang auto
}

test_a_static_program_over_copies() {
	assert_shapes static copy
}

test_a_program_without_tables() {
	assert_shapes untabled auto
}

test_a_frame_of_256_KB_is_crossed() {
	# shellcheck disable=SC2016
	HZ=49 record -- sh -c 'for variant in pie clang untabled; do "$0-$variant" 0.6 big_frame; done' "$UNWIND/frames"
	assert_chain "$MAIN;big_frame"
}

test_generated_code_is_crossed_by_its_frame_pointer_or_the_stack_is_marked() {
	# shellcheck disable=SC2016
	record -- sh -c '"$0-signed" 0.4 generated; "$0-clang" 0.4 generated cleared; "$0-pie" 0.4 generated' "$UNWIND/frames"
	only '^frames-signed;'
	assert_chain "$MAIN;generated;$ANY"
	only '^frames-clang;'
	assert_chain "^$ANY;\[incomplete\];$ANY"
	# Nothing tells where its caller's stack pointer was.
	only '^frames-pie;'
	assert_chain "^$ANY;\[incomplete\];generated;$ANY"
}

test_a_throw_has_its_true_callers_or_is_marked() {
	# shellcheck disable=SC2016
	record -- sh -c 'for _ in 1 2; do "$0"; done' "$WORKLOADS/measures/throws"
	only '^throws;.*_Unwind_'
	assert_share_at_least p.folded ';_start;.*;main;.*;_Unwind_|;\[incomplete\];_Unwind_' 100
	assert_whole_share 98
}

test_frame_pointers_alone_give_the_known_shares() {
	record --unwind fp -- "$WORKLOADS/split" 1
	assert_split p.folded
}

#!/usr/bin/env bats
# Code in which a walk could find a caller that never was, miss one, or not know the entry point when it got there.

load helpers
load unwinding

setup() {
	common_setup
	needs_bpf
}

# assert_only REGEX FUNCTION: each stack in the function is marked, or matches.
assert_only() {
	assert_share_at_least p.folded "$1|;\[incomplete\];" 100 ";$2(;|\$)"
}

@test "assembly that aligns its stack keeps its caller, wherever it holds the old stack pointer" {
	local name way
	for name in held_in_register held_on_stack careless based_on_r14; do
		for way in auto copy; do
			record --unwind $way -- "$UNWIND/kernels" 0.08 $name
			assert_chain "$MAIN;outer;middle;$name" callee
		done
	done
}

@test "a frame may be based on a register that no callee has to save" {
	record -- "$UNWIND/kernels" 0.1 based_on_rax
	assert_chain "$MAIN;outer;middle;based_on_rax" counting
}

@test "padding that is run keeps its caller" {
	record -- "$UNWIND/kernels" 0.1 sliding
	assert_chain "$MAIN;outer;middle" sliding
}

@test "code whose frame cannot be worked out is not stepped by a frame pointer that would skip its caller" {
	record -- "$UNWIND/kernels" 0.1 held_in_vector
	assert_chain "^$ANY;\[incomplete\];held_in_vector" callee
	grep kernels log | grep 'none could be worked out'
}

@test "an exception's stack keeps its callers while the unwinder overwrites them" {
	record -F 4000 -- "$UNWIND/leaving" 0.6 throw
	assert_whole
	assert_only "$MAIN;catcher;middle;_Unwind_Resume" _Unwind_Resume
	assert_only "$MAIN;catcher;middle;inner;__cxa_throw;_Unwind_RaiseException" _Unwind_RaiseException
}

@test "longjmp is never shown under the function that it returns to" {
	record -F 4000 -- "$UNWIND/leaving" 0.3 longjmp
	assert_only "$MAIN;jumper;middle;inner;" '_*(sig)?longjmp[a-z_]*'
	grep 'stack being rewritten' log
}

@test "swapcontext is under one of its callers, or marked" {
	record -F 4000 -- "$UNWIND/leaving" 0.4 swapcontext
	assert_only "($MAIN;resumer|^$ANY;$ANY;coroutine);swapcontext" swapcontext
}

@test "a fiber of Boost.Context is whole, and so is the switch" {
	record -F 4000 -- "$UNWIND/leaving" 0.3 fiber
	assert_whole "$C_ROOTS|make_fcontext"
	assert_chain "^$ANY;make_fcontext;boost::context::detail::fiber_entry[^;]*" in_fiber
	assert_only "($MAIN;switcher|;make_fcontext;$ANY);jump_fcontext" jump_fcontext
}

@test "musl is whole from main, from a thread and from a signal handler" {
	local program
	for program in "$UNWIND"/portable-musl{,-static}; do
		record -- "$program" 0.2 main
		assert_whole
		assert_chain "^$ANY;_start;$ANY;main;serve" use_library
		record -- "$program" 0.2 thread
		assert_chain "^$ANY;(__clone|\[libc[^;]*);$ANY;serve" use_library
		record -- "$program" 0.2 signal
		assert_chain "^$ANY;_start;$ANY;main;serve;raise;$ANY;$ANY" use_library
		assert_share_at_least p.folded ';qsort[^;]*;.*;memcpy' 1
	done
}

@test ".debug_frame is read from a separate debug file" {
	objcopy --only-keep-debug "$UNWIND/frames-debug-frame" frames.debug
	objcopy --strip-debug "$UNWIND/frames-debug-frame" frames
	mkdir symbols
	mv frames.debug symbols
	record --debug-dir symbols -- ./frames 0.12 realigned
	assert_chain "$MAIN;realigned;with_alloca"
}

@test "lld's retpoline PLT is crossed" {
	local program
	for program in "$UNWIND"/frames-retpoline{,-now}; do
		record -F 4000 -- "$program" 0.15 library_calls
		assert_whole
		assert_share_at_least p.folded "$MAIN;library_calls(;$ANY)?\$" 95 ';library_calls'
	done
}

@test "the growth of a goroutine's stack is under the function that outgrew it" {
	local programs=("$UNWIND/go-growth") program
	if [[ -x $CONDA/go/bin/go ]]; then
		env -u GOROOT CGO_ENABLED=0 "$CONDA/go/bin/go" build -o recent "$ROOT/tests/workloads/unwind/growth.go"
		programs+=(./recent)
	fi
	for program in "${programs[@]}"; do
		record -- "$program" 0.6
		assert_only "^$ANY;runtime.goexit;.*;runtime.(newstack|shrinkstack);" runtime.copystack
		assert_share_at_least p.folded ';main.task(;main.grow)+;runtime.morestack;runtime.newstack;' 90 ';runtime.copystack'
	done
}

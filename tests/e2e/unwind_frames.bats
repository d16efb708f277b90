#!/usr/bin/env bats
# The exact chain of frames, in programs built without frame pointers.

load helpers
load unwinding

setup() {
	common_setup
	needs_bpf
}

# shape NAME [ARGUMENT]
shape() {
	record --unwind "${WAY:-auto}" -- "${PROGRAM:-$UNWIND/frames-pie}" 0.12 "$@"
}

# both_ways CHAIN FUNCTION SHAPE [ARGUMENT]: the walk in the kernel and the walk over copies each give that chain.
both_ways() {
	local WAY
	for WAY in auto copy; do
		shape "${@:3}"
		assert_chain "$1" "$2"
		assert_whole
	done
	assert_equal "$(info p.json .copied)" "$(info p.json .user_stacks)"
}

@test "a recursion 900 deep keeps every frame" {
	both_ways "$MAIN;recursion$(repeated 900 descend)" leaf recursion 900
}

@test "past 1,024 frames, a stack is marked as truncated and keeps the innermost" {
	shape recursion 1100
	assert_share_at_least p.folded "^$ANY;\[truncated\]$(repeated 1023 descend);leaf\$" 100 ';leaf$'
}

@test "a frame of 256 KB is crossed" {
	both_ways "$MAIN;big_frame" leaf big_frame
}

@test "what lies above a coroutine's stack does not use up the budget for copies" {
	# shellcheck disable=SC2016
	record -- sh -c 'kill -STOP $PPID; "$0" 0.12 in_context mapped; kill -CONT $PPID' "$UNWIND/frames-pie"
	assert_between "$(info p.json .copied)" 100 1e18
	assert_whole
}

@test "alloca and a realigned stack are crossed" {
	both_ways "$MAIN;realigned;with_alloca" leaf realigned
}

@test "samples in prologues and epilogues have the same callers as the rest" {
	both_ways "$MAIN;prologues" brief prologues
}

@test "a signal handler is shown under the very instruction that it interrupted" {
	both_ways "$MAIN;in_signal;bare_fault;$ANY;handler" leaf in_signal
}

@test "a signal handler on a stack of its own leads back to the thread's stack" {
	shape in_signal own-stack
	# Until the tables are loaded, only the handler's stack is copied.
	assert_share_at_least p.folded "$MAIN;in_signal;bare_fault;$ANY;handler;leaf" 50 ';leaf'
	assert_share_at_least p.folded "$MAIN;in_signal;|;\[incomplete\];" 100 ';leaf'
}

@test "samples in the delivery of a signal and in the return from it are whole" {
	record -- "$UNWIND/frames-pie" 0.5 many_signals
	assert_whole "$C_ROOTS"
}

@test "a callback is shown under qsort" {
	both_ways "$MAIN;sorting;[^;]*qsort[^;]*(;$ANY)?(;$ANY)?;compare" leaf sorting
}

@test "a loop on clock_gettime is whole from within the vDSO" {
	both_ways "$MAIN" clock_loop clock_loop
	assert_share_at_least p.folded "$MAIN;clock_loop;[^;]*clock_gettime[^;]*;$ANY" 30
}

@test "a sample in a page fault keeps the user stack that faulted" {
	both_ways "$MAIN" page_faults page_faults
	assert_share_at_least p.folded "$MAIN;page_faults;asm_exc_page_fault;" 20
}

@test "PLT stubs and the lazy-binding trampoline are crossed, with or without an FDE for the PLT" {
	for PROGRAM in "$UNWIND"/frames-{pie,lld}; do
		record -- env LD_BIND_NOT=1 "$PROGRAM" 0.15 library_calls
		assert_whole
		assert_share_at_least p.folded "$MAIN;library_calls;[^;]*(_dl_runtime_resolve|ld-linux)[^;]*;" 5
	done
}

@test "assembly with no unwind information and no frame pointer is crossed" {
	both_ways "$MAIN;assembly;bare" leaf assembly
}

@test "generated code between code with tables is crossed by its frame pointer" {
	both_ways "$MAIN;generated;$ANY" leaf generated
}

@test "generated code with a frame pointer of zero gives a marked stack" {
	shape generated cleared
	assert_chain "^$ANY;\[incomplete\];$ANY"
}

@test "a thread's stack starts at clone, and a coroutine's at its context" {
	both_ways "^$ANY;[^;]*(clone|libc)[^;]*;$ANY;thread_main" leaf in_thread
	both_ways "^$ANY;[^;]*(context|libc)[^;]*" leaf in_context
}

@test "a library opened in mid-run is crossed from its first sample" {
	shape late_library "$UNWIND/library.so"
	assert_chain "$MAIN;late_library;in_library"
	assert_whole
}

@test "damaged unwind information gives marked stacks, and the summary blames the module" {
	shape late_library "$UNWIND/damaged.so"
	assert_chain "^$ANY;\[incomplete\];in_library"
	grep 'damaged.so' log | grep 'damaged unwind information'
}

@test ".debug_frame serves where .eh_frame has nothing" {
	PROGRAM=$UNWIND/frames-debug-frame shape realigned
	assert_chain "$MAIN;realigned;with_alloca"
}

@test "a static program needs no .eh_frame_hdr" {
	refute_contains "$(readelf -lW "$UNWIND/frames-static")" GNU_EH_FRAME
	PROGRAM=$UNWIND/frames-static shape realigned
	assert_chain "$MAIN;realigned;with_alloca"
}

@test "programs with no section headers are whole" {
	for variant in pie static; do
		cp "$UNWIND/frames-$variant" headless
		dd if=/dev/zero of=headless bs=1 seek=40 count=8 conv=notrunc status=none
		dd if=/dev/zero of=headless bs=1 seek=60 count=4 conv=notrunc status=none
		PROGRAM=./headless shape realigned
		assert_whole
		# The process, _start, two frames of libc, main, realigned, with_alloca and leaf.
		assert_share_at_least p.folded "^$ANY$(repeated 7 "$ANY")\$" 80
	done
}

@test "--unwind fp follows frame pointers alone" {
	WAY=fp shape big_frame
	assert_share_at_least p.folded '\[incomplete\]' 100 ';leaf'
	record --unwind fp -- "$WORKLOADS/split" 0.12
	assert_share_at_least p.folded ';main;run;sixty' 100 ';sixty'
	assert_equal "$(info p.json '.copied // 0')" 0
}

@test "a 32-bit process gives marked stacks" {
	"$UNWIND/split-32" 0.001 || skip "this kernel does not run 32-bit programs"
	record -- "$UNWIND/split-32" 0.12
	assert_chain "^$ANY;\[incomplete\]" sixty
	grep 32-bit log
}

# Waits and probes use other kernel paths than sampling, and older kernels have no batches of uprobes.
# files: build/workloads/measures/calls build/workloads/measures/waits build/workloads/measures/events
# files: build/workloads/measures/leaks-static
# shellcheck shell=bash

test_waits_calls_and_bytes_are_recorded() {
	"$FLAMETAP" record --mode wall --allocs --count-calls fibonacci,step -F 99 -o p.json -- "$WORKLOADS/measures/calls" all
	"$FLAMETAP" convert p.json --metric calls -o calls.folded
	"$FLAMETAP" convert p.json -o time.folded
	assert_samples calls.folded ';fibonacci$' 1973 1973
	assert_samples calls.folded ';step$' 5507 5507
	assert_samples time.folded ';main;.*\[waiting: blocked\]$'
}

test_dump_reads_a_sleeping_thread() {
	"$WORKLOADS/measures/waits" vfork 1000 &
	eventually grep -q '^State:.D' "/proc/$!/status"
	assert_matches "$("$FLAMETAP" dump -p $!)" ': uninterruptible.*in \[kernel\].*wait_for_vfork.*main.*_start'
	xargs kill <"/proc/$!/task/$!/children"
}

test_a_tracepoint_is_counted_exactly() {
	"$FLAMETAP" record -e syscalls:sys_enter_clock_nanosleep -o p.folded -- "$WORKLOADS/measures/events"
	assert_samples p.folded ';main;take_naps;' 50 50
}

test_a_wait_has_its_waker() {
	"$FLAMETAP" record --mode off-cpu --wakers -o p.folded -- "$WORKLOADS/measures/waits" handoff 0.3
	assert_samples p.folded ';want_lock;.*;\[woken by holder\];.*;hold_lock_\[w\];.*;try_to_wake_up_\[w\];\[waiting'
	assert_samples p.folded ';nap;.*;\[woken by an interrupt\];'
}

test_held_memory_is_exact() {
	"$FLAMETAP" record --leaks -o p.folded -- "$WORKLOADS/measures/leaks-static" >truth
	assert_equal "by_calloc $(samples p.folded ';main;by_calloc;')" "$(grep by_calloc truth)"
	assert_equal "by_mmap $(samples p.folded ';main;by_mmap;')" "$(grep by_mmap truth)"
}

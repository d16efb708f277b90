# Waits and probes use other kernel paths than sampling, and older kernels have no batches of uprobes.
# files: build/workloads/measures/calls build/workloads/measures/waits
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

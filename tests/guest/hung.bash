# A process whose /proc entries hang. On a real machine it would hold up everyone's ps.
# files: build/workloads/dying_mount build/workloads/hung_mapper
# modules: fuse
# kernel: 6.1
# shellcheck shell=bash

test_a_process_that_hangs_with_its_mappings_locked_holds_up_no_recording() {
	modprobe fuse
	mkdir served mnt
	echo text >served/file
	"$WORKLOADS/dying_mount" served mnt &
	eventually test -e mnt/file
	"$WORKLOADS/hung_mapper" mnt/file served/dead &
	eventually grep -q fuse_vma_close "/proc/$!/stack"
	"$WORKLOADS/split" 1000 &
	"$FLAMETAP" record -a --mode wall -d 1 -o p.folded 2>log || fail "$(cat log)"
	assert_samples p.folded ';main;run;sixty'
	assert_samples p.folded '^hung_mapper;.*unknown mapping.*;fuse_vma_close;'
	assert_contains "$(cat log)" 'did not answer'
}

#!/usr/bin/env bats
# Generated programs whose call graphs are known, as many compilers and linkers build them.
# CALL_GRAPH_SEED gives other programs.

load helpers
load unwinding

GRAPH=$ROOT/tests/workloads/unwind/call_graph.py

setup() {
	common_setup
	needs_bpf
	needs python3 clang musl-gcc ld.gold ld.lld mold
	seed=$((${CALL_GRAPH_SEED:-0} * 1000 + BATS_TEST_NUMBER * 100))
}

# build_next COMPILER...
build_next() {
	echo "seed $((++seed)): $*"
	python3 "$GRAPH" write $seed >graph.c
	"$@" -g -Wl,--build-id -o graph graph.c
}

assert_true_and_whole() {
	"$FLAMETAP" record -F 5000 --debug-dir . -o p.folded -o p.json -- ./graph 0.15 2>log
	python3 "$GRAPH" check $seed p.folded
	assert_whole "$C_ROOTS|_dlstart|\[(libc|ld-musl)[^;]*"
}

# build_bare COMPILER...: nothing but the instructions describes the frames.
build_bare() {
	build_next "$@" -fno-asynchronous-unwind-tables -fno-unwind-tables
	objcopy --remove-section .debug_frame graph
}

@test "every call in a stack is one that the program makes" {
	local way
	for way in 'gcc -O0' 'gcc -O2 -fuse-ld=gold' 'gcc -O3 -flto -fuse-ld=mold' 'gcc -Os -static' \
		'clang -O1 -fno-omit-frame-pointer' 'clang -O2 -fuse-ld=lld' 'clang -Oz -fuse-ld=mold'; do
		# shellcheck disable=SC2086
		build_next $way
		assert_true_and_whole
	done
}

@test "the same holds with no unwind information" {
	local way
	for way in 'gcc -O2 -fuse-ld=gold' 'gcc -Os -fno-omit-frame-pointer -fstack-clash-protection -fcf-protection' \
		'musl-gcc -O2 -static' 'clang -O0 -fuse-ld=mold' 'clang -O2 -mretpoline -fuse-ld=lld'; do
		# shellcheck disable=SC2086
		build_bare $way
		assert_true_and_whole
	done
}

@test "and with no symbols to say where functions begin" {
	local way
	for way in 'gcc -O1 -fstack-clash-protection' 'gcc -O3 -fuse-ld=mold' 'clang -O3 -fstack-protector-all -fuse-ld=lld'; do
		# shellcheck disable=SC2086
		build_bare $way
		objcopy --only-keep-debug graph graph.debug
		strip graph
		assert_true_and_whole
	done
}

@test "and in a program that is too large to trace whole, as Chromium is" {
	local way
	echo '.text; .fill 9 << 20, 1, 0xcc; .section .note.GNU-stack, "", @progbits' >bulk.s
	for way in 'gcc -O2 -fno-reorder-blocks-and-partition' 'clang -O2 -fno-omit-frame-pointer -fuse-ld=lld'; do
		# shellcheck disable=SC2086
		build_bare $way bulk.s
		assert_true_and_whole
	done
}

@test "the check refuses a stack that lacks a caller" {
	build_next gcc -O0
	assert_true_and_whole
	sed -E 's/;f2_[0-9]+;f3_/;f3_/' p.folded >short.folded
	run ! python3 "$GRAPH" check $seed short.folded
}

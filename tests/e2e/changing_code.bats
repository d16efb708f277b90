#!/usr/bin/env bats
# An address that holds one function and then another: each sample has the name of its own time, or a mark.
# shellcheck disable=SC2016

load helpers
load unwinding

CHANGING=$WORKLOADS/changing
# The perf map goes with the command.
OWN_TMP=(unshare --mount sh -c 'mount --no-canonicalize --bind . /mnt && mount -t tmpfs none /tmp && cd /mnt && exec "$@"' sh)

setup() {
	common_setup
	needs_bpf
	cp "$CHANGING"/{a.so,b.so,generator} .
}

@test "code that is swapped for its twin has its own name, by dlopen, MAP_FIXED, mprotect or mremap" {
	for way in dlopen fixed mprotect mremap; do
		record -- "$CHANGING/swapper" "$way" 0.4 0.01 apart
		refute_samples p.folded 'for_a;in_b|for_b;in_a'
		assert_share_at_least p.folded "$MAIN;for_.;in_." 80
		record -- "$CHANGING/swapper" "$way" 0.4 0.05
		assert_share p.folded ';in_a' 25 ';in_[ab]'
	done
}

@test "after lost records, what is mapped now does not name older samples" {
	FLAMETAP_TEST_LIMITS=sideband=4096 record -- sh -c '"$0" dlopen 1 0.0005 apart &
		sleep 0.2; kill -STOP $PPID; sleep 0.4; kill -CONT $PPID; wait' "$CHANGING/swapper"
	assert_contains "$(info p.json '.notes[]')" 'dropped records'
	refute_samples p.folded 'for_a;in_b|for_b;in_a'
	assert_samples p.folded ';for_b;in_b' 20
	assert_samples p.folded 'unknown mapping' 20
}

@test "a jitdump file names a reused address by the time of each sample" {
	record -- ./generator dump private 10 0.05
	refute_samples p.folded 'for_even;odd|for_odd;even'
	assert_share_at_least p.folded "$MAIN;(for_even;even|for_odd;odd)" 90
}

@test "a perf map names a reused address by when it grew, and marks the samples in between" {
	record -- "${OWN_TMP[@]}" ./generator map private 4 0.2
	refute_samples p.folded 'for_even;odd|for_odd;even'
	assert_share_at_least p.folded "$MAIN;(for_even;even|for_odd;odd)" 80
	record -- "${OWN_TMP[@]}" ./generator map private 600 0.0005
	refute_samples p.folded 'for_even;odd|for_odd;even'
	assert_share_at_least p.folded ';\[replaced code\]' 50
	assert_contains "$(info p.json '.notes[]')" '[replaced code]'
}

@test "generated code in a memfd or a shared file is named, on whole stacks" {
	for memory in memfd file; do
		record -- "${OWN_TMP[@]}" ./generator map "$memory" 1 0.3
		assert_share_at_least p.folded "$MAIN;for_even;even" 90 ';for_even'
		assert_whole
	done
}

@test "perf maps that would not fit in memory together still name what ran" {
	needs_plain_build
	(
		ulimit -d 400000
		record -- "${OWN_TMP[@]}" sh -c 'for i in 1 2 3; do ./generator map private 1 0.1 2000000 & done; wait'
	)
	assert_share_at_least p.folded ';for_even;even' 90 ';for_even'
}

@test "text that was moved to anonymous memory keeps its names and whole stacks" {
	for program in huge_text huge_text-lld; do
		for way in fixed mremap; do
			record -- "$CHANGING/$program" "$way" 0.2
			assert_chain "$MAIN;caller"
			assert_share_at_least p.folded ';leaf' 90
		done
	done
}

@test "text that was moved before the recording keeps its names" {
	start "$CHANGING/huge_text" mremap 60
	eventually awk '$2 == "r-xp" && NF == 5 { found = 1 } END { exit !found }' "/proc/$PID/maps"
	record -d 0.4 -p "$PID"
	assert_chain "$MAIN;caller"
}

@test "other code in a file's place does not get the file's names" {
	record -- "$CHANGING/huge_text" other 0.2
	assert_share_at_least p.folded ';main;\[anonymous code\]' 80
	refute_samples p.folded in_a
}

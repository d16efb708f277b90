#!/usr/bin/env bats
# --leaks. A block of 2 KiB or more always gets a stack while the table has few, so those sums are exact.
# shellcheck disable=SC2016

load helpers

LEAKS=$WORKLOADS/measures/leaks

setup() {
	common_setup
	needs_bpf
}

# assert_held COMMAND...: each way of allocating holds what it says, and all that it freed is gone.
assert_held() {
	local way bytes
	"$FLAMETAP" record --leaks -o p.folded -o p.json "$@" >truth 2>log
	assert_equal "$(grep -c . truth)" 13
	while read -r way bytes; do
		assert_samples p.folded ";main;$way;" "$bytes" "$bytes"
	done < <(grep . truth)
	# Four standard errors, for a quarter of 20,000 blocks.
	assert_near "$(samples p.folded ';main;in_small_steps;')" 10000000 5
	assert_equal "$(info p.json '.lower_bounds // [] | length')" 0
}

preloaded() {
	LIBRARY=$(ldconfig -p | awk -v name="$1" '$1 == name { print $NF }')
	[[ -n $LIBRARY ]] || unavailable "needs $1"
	needs_plain_build
	LD_PRELOAD=$LIBRARY assert_held -- "$LEAKS"
	"$FLAMETAP" report p.json --by module --format json | grep -q "${1%%.so*}"
}

@test "what each way of allocating holds at the exit is exact with glibc, and shows in every view" {
	assert_held -o p.svg -o p.html -- "$LEAKS"
	assert_matches "$(<log)" $'Who holds memory\n[^\n]*\n *9\\.[0-9]+ MiB +9\\.[0-9]+ MiB +in_small_steps '
	assert_equal "$("$FLAMETAP" report p.json -n 0 --format json | jq '.holders[] | select(.name == "by_mremap" or .name == "by_calloc") | .held' | paste -sd' ')" '8380416 327680'
	grep -q 'by_mremap.*320 KiB' p.svg
	grep -q '"held"' p.html
	"$FLAMETAP" convert p.json --metric bytes -o bytes.folded 2>log
	assert_samples bytes.folded ';by_new;' 16760832 16760832
}

@test "the same holds with jemalloc" {
	preloaded libjemalloc.so.2
}

@test "the same holds with tcmalloc" {
	preloaded libtcmalloc_minimal.so.4
}

@test "the same holds in a static program" {
	assert_held -- "$LEAKS-static"
}

@test "a full table is counted, and makes the figures lower bounds" {
	FLAMETAP_TEST_LIMITS=held=1 "$FLAMETAP" record --leaks -o p.json -- "$LEAKS" >/dev/null 2>log
	assert_matches "$(info p.json '.notes[]')" '[0-9]+ allocations, which stand for [0-9.]+ MiB, found the table of held memory full'
	assert_equal "$(info p.json '.lower_bounds[]')" held
}

@test "a table that fills up takes fewer blocks, and the sum stays true" {
	FLAMETAP_TEST_LIMITS=held=8192 "$FLAMETAP" record --leaks -o p.folded -o p.json -- "$LEAKS" >/dev/null 2>log
	assert_near "$(samples p.folded ';main;in_small_steps;')" 10000000 12
	assert_equal "$(info p.json '.lower_bounds // [] | length')" 0
}

@test "a block is held across windows and after its process has ended, but not after an exec" {
	cp /bin/bash launcher
	"$FLAMETAP" record --leaks -o p.folded -- ./launcher -c 'printf -v big "%1000000s"; sleep 2.2; "$0"' "$LEAKS" >/dev/null 2>log
	refute_samples p.folded '^launcher;|\[lost'
	"$FLAMETAP" record --leaks -o p.folded -- ./launcher -c 'printf -v big "%1000000s"; sleep 2.2; :' 2>log
	assert_samples p.folded '^launcher;_start;.*;printf_builtin;' 1000000 4000000
	refute_samples p.folded '\[lost'
}

@test "with -p, each file of --every has all that has leaked since the start, and the process goes on" {
	local files
	start "$LEAKS" steady
	eventually has_name "$PID" leaks
	"$FLAMETAP" record -p "$PID" --leaks -d 900ms --every 300ms -o '%H%M%S.json' 2>log
	mapfile -t files < <(ls -tr ./*.json)
	"$FLAMETAP" convert "${files[-1]}" -o held.folded 2>log
	"$FLAMETAP" convert "${files[@]}" --metric bytes -o bytes.folded 2>log
	# The last call may not have returned.
	assert_between "$(($(samples bytes.folded ';steadily;malloc$') - $(samples held.folded ';steadily;malloc$')))" 0 4096
	assert_samples held.folded ';steadily;malloc$' 40960
	kill -0 "$PID"
	assert_refused "leave out --tid" "$FLAMETAP" record --leaks --tid "$PID" -o p.json
	assert_refused "use --every" "$FLAMETAP" record --leaks -p "$PID" --last 1 -o p.json
}

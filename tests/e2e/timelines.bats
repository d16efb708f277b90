#!/usr/bin/env bats
# The formats with a time axis, checked against the programs that read and write them.
# shellcheck disable=SC2154

load helpers

OURS=$BATS_TEST_DIRNAME/../data/version-1.speedscope.json

# The Firefox Profiler's command line, which needs Node 24. It has no network here.
firefox() {
	PROFILER_CLI_SESSION_DIR=. unshare --net "$CONDA/node26/bin/node" "$NODE_BIN/profiler-cli" "$@" --session one
}

# Its `load` gives up on a daemon that takes half a second to start.
firefox_load() {
	needs_root
	wants "$CONDA/node26/bin/node"
	start env PROFILER_CLI_SESSION_DIR=. unshare --net "$CONDA/node26/bin/node" "$NODE_BIN/profiler-cli" \
		--daemon "$PWD/$1" --session one
	# A client that finds no socket takes the session for dead, and removes it.
	eventually test -S one.sock
	eventually firefox thread select t-0
}

# These print "NAME TOTAL" for each function, in microseconds.
firefox_top() {
	firefox thread functions --json --limit 0 | jq -r '.functions[] | select(.name | startswith("[wait") | not) |
		"\(.name) \(.totalSamples * 1e3 | round)"' | sort
}

our_top() {
	"$FLAMETAP" report "$1" --top 0 --format json | jq -r '.functions[] | select(.name | startswith("[wait") | not) |
		"\(.name) \(.total * 1e6 | round)"' | sort
}

@test "the Firefox Profiler shows a recording's functions, waits, CPU use and inlined frames" {
	needs_bpf
	"$FLAMETAP" record --mode wall -o p.firefox.json -o p.json -- "$WORKLOADS/measures/waits" duty 0.5
	firefox_load p.firefox.json
	paste <(firefox_top) <(our_top p.json) | awk '$1 != $3 || ($2 - $4) ^ 2 > 1 { print; bad = 1 } END { exit bad || NR < 10 }'

	firefox thread markers --json --search blocked --min-duration 17 >waits.json
	# Twenty naps of 17.5 ms. Starting a program may block too.
	assert_between "$(jq '.byType[0].count' waits.json)" 20 23
	assert_equal "$(jq '.byType[0].topMarkers | all(.hasStack)' waits.json)" true
	run -0 firefox thread samples-top-down --max-lines 1000
	assert_contains "$output" 'waits!burn (inl)'
	refute_contains "$output" 'waits!compute (inl'
	firefox thread samples --json | jq '.categoryBreakdown.categories | map({ (.name): .samples }) | add' >categories.json
	assert_between "$(jq .Waiting categories.json)" 350 1e9
	assert_near "$(jq '.Native + .Kernel' categories.json)" 150 25
	# It has no time before the first sample to put that one's millisecond in.
	assert_near "$(firefox profile info | sed -nE 's/.*t-0: waits .* - ([0-9.]+)ms/\1/p')" \
		"$(jq '.Native + .Kernel' categories.json)" 1
}

@test "a range in the Firefox Profiler holds what ran then" {
	needs_bpf
	"$FLAMETAP" record -o p.firefox.json -- bash -c "$WORKLOADS/split 0.2; sleep 0.3; exec $WORKLOADS/symbols/layers-clang 0.3"
	# The first thread is the heaviest, and started after half a second.
	assert_equal "$(jq -r '.threads[0].name' p.firefox.json)" layers-clang
	firefox_load p.firefox.json
	assert_contains "$(firefox thread functions)" outer
	firefox zoom push 0,0.45
	refute_contains "$(firefox thread functions)" outer
}

@test "a profile with no timeline, or one that counts bytes, loads with its totals" {
	run -0 "$FLAMETAP" convert "$OURS" --metric bytes -o p.firefox.json
	assert_contains "$output" 'lie end to end'
	firefox_load p.firefox.json
	assert_equal "$(firefox thread functions --json | jq -c '[.weightType, (.functions[] | [.name, .totalSamples])]')" \
		'["bytes",["lookup",4096],["main",4096]]'
}

@test "both formats read back to the same report, with their times" {
	local format
	"$FLAMETAP" report "$OURS" --tree --format json >expected.json
	for format in firefox trace; do
		"$FLAMETAP" convert "$OURS" -o "p.$format.json.gz"
		"$FLAMETAP" report "p.$format.json.gz" --tree --format json | diff expected.json -
		"$FLAMETAP" convert "p.$format.json.gz" -o p.json
		assert_equal "$(jq '[.flametap.threads[].timeline[][2]] | add' p.json)" 140000000
	done
}

@test "samples that another program has changed are believed, and not our own key" {
	"$FLAMETAP" convert "$OURS" -o p.firefox.json -o p.trace.json
	jq '.threads[].samples.weight[] *= 2' p.firefox.json >doubled.json
	jq '(.traceEvents[] | select(.ph == "X") | .ts, .dur) *= 2' p.trace.json >stretched.json
	for file in doubled.json stretched.json; do
		run -0 --separate-stderr "$FLAMETAP" convert "$file" -o - --format folded
		assert_contains "$stderr" 'were changed after flametap wrote it'
		assert_equal "$(awk '{ sum += $NF } END { print sum }' <<<"$output")" 280000000
	done
}

@test "clang's own trace gives the times that clang adds up" {
	needs clang
	clang -ftime-trace -ftime-trace-granularity=0 -O2 -I "$ROOT" -c "$ROOT/tests/workloads/split.c" -o split.o
	"$FLAMETAP" report split.json --top 0 --format json >report.json
	for name in ExecuteCompiler Backend; do
		assert_near "$(jq --arg name "$name" '.functions[] | select(.name == $name) | .total * 1e6' report.json)" \
			"$(jq --arg name "Total $name" '.traceEvents[] | select(.name == $name) | .dur' split.json)" 0.1
	done
}

@test "a trace's events that lack their start or their length are counted" {
	echo '[{"ph":"X","ts":1,"dur":null,"name":"a"}, {"ph":"X","ts":1,"name":"b"}, {"ph":"X","dur":1,"name":"c"},
		{"ph":"X","ts":1,"dur":5,"name":"whole"}]' >trace.json
	run -0 --separate-stderr "$FLAMETAP" convert trace.json -o - --format folded
	assert_contains "$stderr" '2 events have no "dur"'
	assert_contains "$stderr" '1 events have no "ts"'
	assert_equal "$output" 'whole 5000'
}

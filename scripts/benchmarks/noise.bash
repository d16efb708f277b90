# How often `diff --significant` cries wolf, and how often it finds a small slowdown.
# shellcheck shell=bash

build build/workloads/cost/fifth

# record_runs PREFIX PERCENT: five runs, in which a function with a fifth of the time is that much slower.
record_runs() {
	local i
	for i in 1 2 3 4 5; do
		"$FLAMETAP" record -o "$1$i.json" -- "$WORKLOADS/cost/fifth" "$2" 2>log
	done
}

fails() {
	"$FLAMETAP" diff --before a?.json --after b?.json --fail-above 1 --significant "$@" >/dev/null 2>log && echo 0 || echo $(($? == 1))
}

# trials TITLE COUNT PERCENT: no run is in two of them.
trials() {
	local trial
	for ((trial = 0; trial < $2; trial++)); do
		record_runs a 0
		record_runs b "$3"
		echo "$(fails) $(fails --absolute)"
	done >verdicts
	figure "$1" "$(awk '{ shares += $1; amounts += $2 } END { print shares, "of", NR "; with --absolute,", amounts }' verdicts)"
}

trials 'Slowdowns found' 10 10
trials 'False alarms' 50 0

#!/usr/bin/env bats
# --from, --to, report --activity, and the flight recorder.
# shellcheck disable=SC2016
load helpers

setup() {
	common_setup
	needs jq
}

# Ten seconds from 12:00:00 UTC, in samples of 10 ms: calm has one in ten, and spike all from 6 to 6.2 s. A second thread
# waits from 1 to 9 s.
known_timeline() {
	jq -n '[range(100) | [. * 1e8, 0, 1e7]] as $calm | [range(20) | [6e9 + . * 1e7, 0, 1e7]] as $spike | {
		"$schema": "https://www.speedscope.app/file-format-schema.json",
		shared: {frames: [{name: "calm", kind: "native"}, {name: "spike", kind: "native"}, {name: "nap", kind: "native"},
			{name: "[waiting: blocked]", kind: "marker"}]},
		profiles: [range(3) | {type: "sampled", name: "", unit: "seconds", samples: [], weights: []}],
		flametap: {version: 1, start_time: 1772366400e9, duration: 1e10, period: 1e7,
			metrics: [["samples", "count"], ["time", "nanoseconds"], ["waits", "count"], ["calls", "count"]
				| {name: .[0], unit: .[1]}],
			threads: [{tid: 1, stacks: [{stack: [0], values: [100, 1e9, 0, 7]}], timeline: $calm},
				{tid: 2, stacks: [{stack: [1], values: [20, 2e8, 0, 0]}], timeline: $spike},
				{tid: 3, stacks: [{stack: [2, 3], values: [1, 8e9, 1, 0]}], timeline: [[1e9, 0, 8e9]]}]}}' >t.json
}

selves() {
	"$FLAMETAP" report --format json "$@" | jq -r '[.functions[] | select(.self > 0) | "\(.name) \(.self) \(.samples)"] | sort | join(", ")'
}

@test "a span has the samples within it, and its part of a wait, which still counts as one" {
	known_timeline
	assert_equal "$(selves t.json --from 5.5 --to 6100ms)" 'calm 0.06 6, nap 0.6 1, spike 0.1 10'
	assert_equal "$(selves t.json --to 0.5)" 'calm 0.05 5'
	assert_equal "$(selves t.json --from 9)" 'calm 0.1 10'
	assert_contains "$("$FLAMETAP" report t.json --from 9)" 'The metric calls has no times'
}

@test "a span can be given in local time" {
	known_timeline
	assert_equal "$(TZ=UTC-2 selves t.json --from 14:00:05.5 --to 2026-03-01T14:00:06.1)" "$(selves t.json --from 5.5 --to 6.1)"
}

@test "convert and diff take a span, and the pictures name it" {
	known_timeline
	"$FLAMETAP" convert t.json --from 6 --to 6.2 -o s.json -o s.svg -o s.html
	assert_equal "$(selves s.json --from 0.1)" 'calm 0.01 1, nap 0.1 1, spike 0.1 10'
	grep -q 'span from 6.000 to 6.200 s' s.svg
	grep -q 'span from 6.000 to 6.200 s' s.html
	assert_equal "$("$FLAMETAP" diff t.json t.json --to 1 --format json | jq -c '[.total_before, .total_after]')" '[0.1,0.1]'
}

@test "a span that cannot be had is refused" {
	known_timeline
	echo 'main 1' >p.folded
	assert_refused --timeline "$FLAMETAP" report p.folded --from 1
	assert_refused --timeline "$FLAMETAP" report p.folded --activity
	assert_refused 'outside the recording' "$FLAMETAP" report t.json --from 11
	assert_refused 'later than' "$FLAMETAP" report t.json --from 2 --to 1
	assert_refused 'not a time' "$FLAMETAP" report t.json --from 12:99
}

@test "--activity finds the spike and its function, at its time in the whole recording" {
	known_timeline
	for from in 0 5; do
		"$FLAMETAP" report t.json --activity --from $from --format json >a.json
		assert_equal "$(jq -c '.busiest | map([.from, .to, (.cpu_percent | round), .functions[0].name])' a.json)" '[[6,6.2,110,"spike"]]'
	done
	assert_equal "$(jq -c '.activity | [(map(.total), map(.waiting) | add * 1000 | round), .[0].from, .[-1].to]' a.json)" '[700,4000,5,10]'
	assert_contains "$("$FLAMETAP" report t.json --activity --to 5)" 'No span stands out'
}

# Runs split under the name of each line that is written to descriptor 4, for 0.3 s of CPU time.
start_obedient() {
	needs_bpf
	mkfifo orders
	cp "$WORKLOADS/split" first
	cp "$WORKLOADS/split" second
	start sh -c 'while read -r name; do ./$name 0.3; touch $name.done; done <orders'
	exec 4>orders
}

order() {
	echo "$1" >&4
	eventually test -e "$1.done"
}

@test "--last writes only that much, on SIGUSR2 and at the end" {
	start_obedient
	start_recording -p "$PID" --children -F 999 --last 4s -o p.json -o p.folded
	order first
	kill -USR2 "$RECORDER"
	eventually test -e p.folded
	sleep 4
	order second
	finish_recording INT
	assert_cpu_time "$(seconds_in p.json first)" 0.3 999
	assert_cpu_time "$(seconds_in p_2.json second)" 0.3 999
	refute_samples p_2.folded '^first'
	assert_equal "$(info p_2.json .duration)" 4000000000
	assert_accounted p_2.json p_2.folded
	assert_contains "$(info p_2.json '.notes[]')" 'the last 4.00 s'
	assert_between "$(info p_2.json ".start_time - $(info p.json '.start_time + .duration')")" 0 6e10
}

@test "--when-cpu writes each spike with time on both sides, and nothing while the target is quiet" {
	start_obedient
	start_recording -p "$PID" --children -F 999 --last 5s --when-cpu 5 -o p.json
	sleep 1
	test ! -e p.json
	order first
	eventually test -e p.json
	sleep 2
	order second
	eventually test -e p_2.json
	finish_recording INT
	assert_equal "$(echo p*.json)" 'p.json p_2.json p_3.json'
	for pair in 'p.json first' 'p_2.json second'; do
		read -r file name <<<"$pair"
		passed=$(info "$file" '.notes[]' | grep -oP 'passed 5% of a CPU at \K[0-9.]+')
		assert_between "$passed" 0.9 "$(info "$file" '.duration / 1e9 - 1.99')"
		"$FLAMETAP" convert "$file" --from "$passed" -o after.folded
		assert_samples after.folded "^$name;.*;sixty" 50
	done
}

@test "--last keeps waits whole in time, and standard output is written at the end" {
	needs_bpf
	"$FLAMETAP" record --last 1s --mode wall -o - --format speedscope -- sleep 2.5 >p.json
	assert_near "$(seconds_in p.json)" 1 20
	assert_refused --last "$FLAMETAP" record -p $$ --when-cpu 50
	assert_refused 'one of them' "$FLAMETAP" record -p $$ --last 5s --every 1s
	assert_refused 'CPU time' "$FLAMETAP" record -p $$ --last 5s --when-cpu 50 --mode off-cpu
}

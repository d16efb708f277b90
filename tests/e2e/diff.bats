#!/usr/bin/env bats
# `flametap diff`.

load helpers

setup() {
	common_setup
	printf '%s\n' 'main;slow 2000' 'main;same 5000' 'main;jitter 2000' 'main;gone 1000' >old.folded
	printf '%s\n' 'main;slow 5100' 'main;same 10000' 'main;jitter 3900' 'main;fresh 1000' >new.folded
}

# changes FIELDS ARGUMENT...: a line for each function.
changes() {
	"$FLAMETAP" diff "${@:2}" --format json |
		jq -r ".functions[] | [.name, $1] | map(if type == \"number\" then . * 100 | round / 100 else . end) | join(\" \")"
}

# profile FILE UNIT: a speedscope file from lines of "NAME FILE LINE WEIGHT" on standard input.
profile() {
	jq -Rn --arg unit "$2" '[inputs | split(" ")] | {
		"$schema": "https://www.speedscope.app/file-format-schema.json",
		shared: {frames: map({name: .[0], file: .[1], line: (.[2] | tonumber)})},
		profiles: [{type: "sampled", name: "t", unit: $unit, startValue: 0, endValue: 1,
			samples: [keys[] | [.]], weights: map(.[3] | tonumber)}]}' >"$1"
}

@test "shares are compared, largest change first, with new, vanished and noisy ones marked" {
	assert_equal "$(changes '.status, .self_change, .self_noise' old.folded new.folded)" \
		$'gone vanished -10 false\nslow changed 5.5 false\nfresh new 5 false\njitter changed -0.5 true'
	run -0 "$FLAMETAP" diff old.folded new.folded
	assert_matches "$output" '20.0% +25.5% +\+5.50  slow'
	assert_contains "$output" 'jitter (within noise)'
	assert_contains "$output" 'gone (vanished)'
}

@test "--absolute compares amounts" {
	assert_equal "$(changes '.total_before, .total_after, .total_change' old.folded new.folded --absolute -n 1)" \
		$'main 10000 20000 100\nsame 5000 10000 50\nfresh 0 1000 10'
}

@test "--fail-above exits with 1 only past the limit, and names the function" {
	run -0 "$FLAMETAP" diff old.folded new.folded --fail-above 5.5
	run -1 "$FLAMETAP" diff old.folded new.folded --fail-above 5.4 -n 1
	assert_contains "$output" 'the self share of slow grew by 5.50 points'
	run -0 "$FLAMETAP" diff old.folded old.folded --fail-above 0
}

@test "two-count folded stacks are written, and read back to the same changes" {
	"$FLAMETAP" diff old.folded new.folded -o both.folded
	assert_equal "$(sort both.folded | paste -sd,)" \
		'main;fresh 0 1000,main;gone 1000 0,main;jitter 2000 3900,main;same 5000 10000,main;slow 2000 5100'
	assert_equal "$("$FLAMETAP" diff both.folded --format csv)" "$("$FLAMETAP" diff old.folded new.folded --format csv)"
	assert_equal "$("$FLAMETAP" diff old.folded new.folded -o - --format folded)" "$(cat both.folded)"
}

@test "the flame graph is valid, and has the code that vanished" {
	"$FLAMETAP" diff old.folded new.folded -o d.svg
	xmllint --noout d.svg
	grep -q gone d.svg
}

@test "a function is matched across builds though its line and folder changed" {
	profile a.json seconds <<<$'run /v1/app.py 3 1\nget /v1/db.py 9 2\nget /v1/net.py 9 1'
	profile b.json seconds <<<$'run /v2/app.py 7 1\nget /v2/db.py 12 1\nget /v2/net.py 9 2'
	assert_equal "$(changes '.location, .status, .self_change' a.json b.json -n 0 | sort)" \
		$'get /v2/db.py:12 changed -25\nget /v2/net.py:9 changed 25\nrun /v2/app.py:7 unchanged 0'
}

@test "a filter applies to both sides, and need match in only one" {
	assert_equal "$(changes '.self_percent_before, .self_percent_after' old.folded new.folded --focus 'slow|gone' |
		sort)" $'gone 33.33 0\nslow 66.67 100'
	assert_equal "$(changes .status old.folded new.folded --focus gone)" 'gone vanished'
	assert_refused "did you mean 'slow'" "$FLAMETAP" diff old.folded new.folded --focus slov
}

@test "what cannot be compared or written is refused" {
	profile a.json seconds <<<'run app.py 3 1'
	profile b.json bytes <<<'run app.py 3 1'
	assert_refused 'unit: bytes' "$FLAMETAP" diff a.json b.json
	assert_refused 'name BEFORE and AFTER' "$FLAMETAP" diff old.folded
	assert_refused '.svg or .folded' "$FLAMETAP" diff old.folded new.folded -o d.pb.gz
}

# runs PREFIX OTHERS COUNT...: a file for each count of the function f, beside OTHERS functions that share 10,000 samples.
runs() {
	local count i=0
	for count in "${@:3}"; do
		{ echo "f $count" && seq -f "g%g $((10000 / $2))" "$2"; } >"$1$((++i)).folded"
	done
}

@test "a busy target's ticks are not taken for random counts, but a sleepy one's are" {
	echo 'main 1003' >a.folded
	echo 'main 1119' >b.folded
	echo 'main 1006' >c.folded
	assert_equal "$(changes .self_noise a.folded b.folded --absolute)" 'main false'
	assert_equal "$(changes .self_noise a.folded c.folded --absolute)" 'main true'
	for name in a b; do
		"$FLAMETAP" convert $name.folded -o - --format speedscope | jq '.flametap += {duration: 1e11, period: 1e6}' >$name.json
	done
	assert_equal "$(changes .self_noise a.json b.json --absolute)" 'main true'
}

@test "several runs a side are averaged, and judged by their spread" {
	runs a 1 1000 1010 990
	runs steady 1 1100 1090 1110
	runs wild 1 800 1100 1400
	assert_equal "$(changes '.self_before, .self_after, .self_noise' --before a?.folded --after steady?.folded --absolute)" 'f 1000 1100 false'
	assert_equal "$(changes '.self_before, .self_after, .self_noise' --before a?.folded --after wild?.folded --absolute)" 'f 1000 1100 true'
	run -1 "$FLAMETAP" diff --before a?.folded --after wild?.folded --fail-above 0.5
	run -0 "$FLAMETAP" diff --before a?.folded --after wild?.folded --fail-above 0.5 --significant
	run -1 "$FLAMETAP" diff --before a?.folded --after steady?.folded --fail-above 0.5 --significant -o d.svg
	assert_contains "$output" 'share of f grew'
	grep -q 'f (before 1,000, 9.09%; after 1,100' d.svg
	assert_refused 'go together' "$FLAMETAP" diff --before a?.folded
	assert_refused --fail-above "$FLAMETAP" diff a1.folded a2.folded --significant
}

# Here t is 4.90 with 4 degrees of freedom, and tables give 3.75 for one test at 1%, and 7.17 for ten.
@test "--significant allows for the number of functions" {
	for others in 1 10; do
		runs a $others 1000 1025 975
		runs b $others 1100 1125 1075
		run "-$((others == 1))" "$FLAMETAP" diff --before a?.folded --after b?.folded --absolute --fail-above 0.5 --significant
	done
}

@test "unnamed frames bring a warning unless both sides are known to have one build" {
	for build in aa bb; do
		profile p.json seconds <<<'[app+0x1a20] x 1 1'
		"$FLAMETAP" convert p.json -o - --format speedscope |
			jq --arg id $build '.shared.frames[0] += {module: "/bin/app", build_id: $id}' >$build.json
	done
	echo '[app+0x1a20] 5' >p.folded
	assert_contains "$("$FLAMETAP" diff aa.json bb.json -o d.html)" 'Frames of app have addresses for names, and the sides have different builds'
	grep -q 'different builds' d.html
	assert_contains "$("$FLAMETAP" diff p.folded p.folded)" 'nothing says that the sides have one build'
	refute_contains "$("$FLAMETAP" diff aa.json aa.json)" 'addresses for names'
}

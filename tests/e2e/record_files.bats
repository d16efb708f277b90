# The files that record writes, and what it prints.
# shellcheck disable=SC2016,SC2154
load helpers

setup_file() {
	needs_bpf
	needs jq node xmllint
	export SHARED=$BATS_FILE_TMPDIR
	cd "$SHARED" || return
	"$FLAMETAP" record --no-inline --output=p.{json,svg,folded}{,.gz} -- "$WORKLOADS/family" now >tid 2>log
}

valid_speedscope() {
	node "$BATS_TEST_DIRNAME/valid_speedscope.mjs" "$@"
}

profile_names() {
	jq -r '.profiles[].name' "$1"
}

@test "the JSON meets speedscope's schema, with a profile for each thread, heaviest first" {
	valid_speedscope "$SHARED/p.json"
	assert_matches "$(profile_names "$SHARED/p.json" | head -n 3 | paste -sd,)" \
		"^Process [0-9]+ \(family\) Thread $(cat "$SHARED/tid") \"early\",[^,]* \"late\",[^,]* \"family\"\$"
	jq -e '[.profiles[] | .type == "sampled" and .unit == "seconds"] | all' "$SHARED/p.json"
}

@test "a script for py-spy's files reads it unchanged" {
	cd "$SHARED"
	assert_cpu_time "$(seconds_in p.json)" 0.6 999
	assert_equal "$(jq '[.profiles[].samples[]] | length' p.json)" "$(samples p.folded)"
	assert_equal "$(jq '.shared.frames as $frames | [.profiles[].samples[] | select($frames[last].name == "late_work")]
		| length' p.json)" "$(samples p.folded ';late_work$')"
	assert_samples p.folded ';late_work$' 100
	jq -e '[.. | nulls] == []' p.json
}

@test "frames carry their module and kind, and one extra key describes the recording" {
	cd "$SHARED"
	assert_equal "$(jq -r '.shared.frames[] | select(.name == "late_work") | "\(.kind) \(.module)"' p.json)" \
		"native $WORKLOADS/family"
	assert_equal "$(info p.json '"\(.version) \(.host) \(.kernel)"')" "1 $(uname -nr)"
	assert_near "$(info p.json .period)" 1001001 0.1
	assert_between "$(info p.json '.start_time / 1e9')" "$(($(stat -c %Y p.json) - 60))" "$(($(date +%s) + 1))"
	assert_accounted p.json p.folded
}

@test "the SVG is well formed, flamegraph.pl reads the folded stacks, and .gz holds the same" {
	cd "$SHARED"
	xmllint --noout p.svg
	grep -q early_work p.svg
	perl "$(dpkg -L libdevel-nytprof-perl | grep -m 1 '/flamegraph.pl$')" p.folded 2>"$BATS_TEST_TMPDIR/warnings" |
		grep -c '<title>early_work'
	[ ! -s "$BATS_TEST_TMPDIR/warnings" ]
	for file in p.{json,svg,folded}; do
		gzip -dc "$file.gz" | cmp - "$file"
	done
}

@test "the summary gives the hottest functions, the accounts and the files" {
	log=$(cat "$SHARED/log")
	assert_matches "$log" 'early_work.*late_work.*child_work'
	assert_matches "$log" "$(samples "$SHARED/p.folded") (samples )?taken.*reported.*lost"
	assert_contains "$log" p.folded.gz
	refute_contains "$log" $'\r'
}

@test "a terminal gets a live line" {
	script -qec "'$FLAMETAP' record -o p.folded -- '$WORKLOADS/split' 0.01; '$FLAMETAP' record -o p.folded -d 1.2 -p $$" \
		screen </dev/null
	assert_matches "$(tr '\r' '\n' <screen)" '[0-9] ?s.* samples.* lost'
	grep -qP '\r[^\n]+ samples' screen
}

@test "with no -o it writes a dated speedscope file and SVG, which under sudo belong to the caller" {
	open_to_all
	SUDO_UID=65534 SUDO_GID=65533 "$FLAMETAP" record -- ./split 0.05
	assert_matches "$(stat -c '%n %u:%g' flametap-* | paste -sd' ')" \
		'^flametap-[0-9]{8}-[0-9]{6}\.speedscope\.json 65534:65533 flametap-[0-9]{8}-[0-9]{6}\.svg 65534:65533$'
}

@test "--group-by merges threads by process, by name, or all into one" {
	twice=(sh -c '"$0" pool pool other & "$0" pool; wait' "$WORKLOADS/named_threads")
	for grouping in process name all; do
		"$FLAMETAP" record --group-by "$grouping" -o "$grouping.json" -- "${twice[@]}"
	done
	heavy='[.profiles[].weights | add | select(. > 0.03) * 20 | round] | join(" ")'
	assert_equal "$(jq -r "$heavy" process.json)" '3 1'
	assert_equal "$(jq -r "$heavy" name.json)" '3 1'
	assert_contains "$(profile_names name.json | sed -n 2p)" other
	assert_equal "$(jq -r "$heavy" all.json)" 4
	jq -e '.shared.frames as $frames | [.profiles[].samples[] | $frames[first].name] | index("pool")' all.json
}

@test "--timeline keeps samples in time order" {
	"$FLAMETAP" record --timeline -o p.json -- "$WORKLOADS/split" 0.131
	assert_equal "$(jq -r '.shared.frames as $frames | .profiles[0].samples[][] | $frames[.].name' p.json |
		grep -xE 'sixty|thirty|ten' | uniq | head -n 9 | xargs)" 'sixty thirty ten sixty thirty ten sixty thirty ten'
}

@test "--compact writes each distinct stack once" {
	"$FLAMETAP" record --compact -o p.json -- "$WORKLOADS/split" 0.2
	jq -e '.profiles[0].samples | length == (unique | length)' p.json
	assert_cpu_time "$(seconds_in p.json)" 0.2 999
}

@test "hostile names of threads and functions give valid files, and do not reach the terminal" {
	names=($'a;b\nc' ']]><x>&"' $'\e[2J\x01\x7f' $'half \xe2\x82' 'fourteen bytes€' "back\\" '')
	objcopy --strip-debug --redefine-sym $'named_work=w;o\nr]]>k\e[2J\xc3' "$WORKLOADS/named_threads" hostile
	"$FLAMETAP" record -o p.json -o p.svg -o p.folded -- ./hostile "${names[@]}" 2>log
	valid_speedscope p.json
	xmllint --noout p.svg
	assert_contains "$(profile_names p.json)" '"]]><x>&""'
	assert_equal "$(grep -acvE '^[^;]+(;[^;]+)+ [0-9]+$' p.folded)" 0
	LC_ALL=C assert_share_at_least p.folded ';w[^;]*r\]\]>k[^;]*$' 80
	refute_contains "$(cat log)" $'\e'
}

@test "standard output is the command's, unless the profile goes there" {
	speak=(sh -c 'cat; "$0" 0.05' "$WORKLOADS/split")
	run -0 --separate-stderr "$FLAMETAP" record -o p.folded -- "${speak[@]}" <<<hello
	assert_equal "$output" hello
	"$FLAMETAP" record -o - --format folded -- "${speak[@]}" <<<hello >out 2>log
	assert_samples out ';run;sixty'
	refute_contains "$(cat out)" hello
	grep -qx hello log
}

@test "the exit status is the command's, and a crash still gives a profile" {
	run -7 "$FLAMETAP" record -o p.folded -- sh -c 'exit 7'
	run -139 "$FLAMETAP" record -o p.folded -- sh -c 'ulimit -c 0; "$0" 0.05; kill -SEGV $$' "$WORKLOADS/split"
	assert_samples p.folded ';run;sixty'
}

@test "the command inherits no descriptor, limit or signal mask of flametap's" {
	show='ls /proc/$$/fd; ulimit -Sn; exec grep -E "^Sig(Blk|Ign)" /proc/self/status'
	ulimit -Sn 200
	sh -c "$show" >expected
	"$FLAMETAP" record -o p.folded -- sh -c "$show" >got
	diff expected got
}

@test "--user drops root for the command" {
	run -0 --separate-stderr "$FLAMETAP" record --user nobody -o p.folded -- sh -c 'id; grep CapEff /proc/self/status'
	assert_equal "$output" "$(id nobody)"$'\nCapEff:\t0000000000000000'
}

@test "a pipe named as output is written in place" {
	mkfifo p.folded
	start cp p.folded copy
	"$FLAMETAP" record -o p.folded -- "$WORKLOADS/split" 0.05
	wait "$PID"
	[ -p p.folded ]
	assert_samples copy ';run;sixty'
}

@test "SIGINT, SIGTERM and SIGHUP each stop the recording and write it" {
	start "$WORKLOADS/split" 100
	for signal in INT TERM HUP; do
		start_recording -p "$PID" -F 999 -o "$signal.folded"
		sleep 0.2
		finish_recording "$signal"
		assert_samples "$signal.folded" ';run;'
	done
	kill -0 "$PID"
}

@test "each fault gives one line, before anything is run or written" {
	refuse() {
		assert_refused "$1" "$FLAMETAP" record "${@:2}"
	}
	limit=$(cat /proc/sys/kernel/perf_event_max_sample_rate)
	mkdir work && cd work
	refuse 4194303 -p 4194303
	refuse perf_event_max_sample_rate -F $((limit + 1)) -- touch ran
	refuse 'does not exist' -o absent/p.svg -- touch ran
	refuse 'names no format' -o p.unheard-of -- touch ran
	refuse absent --cgroup /absent
	refuse cgroup --cgroup "$PWD"
	refuse no-such-user --user no-such-user -- touch ran
	refuse --duration -d soon -- touch ran
	refuse --kernel-only --user-only --kernel-only -- touch ran
	refuse -p -p $$ -- touch ran
	refuse -p
	assert_equal "$(ls -A)" ''
}

@test "a command that cannot be run is named, and leaves no profile" {
	run -127 --separate-stderr "$FLAMETAP" record -o p.folded -- ./absent
	assert_equal "${#stderr_lines[@]}" 1
	assert_contains "$stderr" ./absent
	[ ! -e p.folded ]
}

@test "a PID without -p, or a program without ./, gets the right spelling" {
	run -127 "$FLAMETAP" record -o p.folded 812
	assert_contains "$output" "write -p 812"
	cp "$WORKLOADS/split" only-here
	run -127 "$FLAMETAP" record -o p.folded -- only-here
	assert_contains "$output" "write ./only-here"
}

@test "--help has examples, and --version the version" {
	assert_matches "$("$FLAMETAP" record --help)" 'Examples:.*flametap record -'
	assert_matches "$("$FLAMETAP" --version)" '^flametap [0-9]+\.[0-9]+\.[0-9]+$'
}

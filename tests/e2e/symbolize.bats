#!/usr/bin/env bats
# Naming a profile later, from debug files alone.
# shellcheck disable=SC2016,SC2154

load helpers
load symbols

# The debug file gets a name that nothing in a profile leads to.
ship() {
	mkdir -p debug
	objcopy --only-keep-debug "$1" debug/kept.dbg
	strip -o app "$1"
}

record_faults() {
	needs_bpf
	ship "$PROGRAMS/pages"
	"$FLAMETAP" record -e page-faults --user-only "$@" -- ./app
	rm app
}

# All that a speedscope file says of its frames and stacks, in an order of its own.
essence() {
	jq -cS '.shared.frames[]' "$1" | sort
	"$FLAMETAP" convert "$1" --lines --annotate --format folded -o - | sort
}

# record_twice OPTION...: one run of the stripped program, recorded with its debug file and without.
record_twice() {
	needs_bpf
	ship "$PROGRAMS/pages"
	cp debug/kept.dbg debug/app.debug
	start_held ./app
	start_recording -e page-faults -p "$PID" "$@" --debug-dir debug -o with.json
	local first=$RECORDER
	start_recording -e page-faults -p "$PID" "$@" -o without.json -o without.pb.gz
	kill -CONT "$PID"
	finish_recording
	RECORDER=$first finish_recording
	rm app debug/app.debug
}

assert_equals_recording() {
	local file
	for file in without.json without.pb.gz; do
		"$FLAMETAP" symbolize "$file" --debug-dir debug -o named.json
		diff <(essence with.json) <(essence named.json)
	done
	refute_contains "$(essence without.json)" touch_all
	"$FLAMETAP" convert named.json --user-only -o named.folded
}

# foreign_profile ADDRESS: pprof's own file for one sample in the running ./app, at that address of its symbols.
foreign_profile() {
	start ./app 30
	eventually grep -q "r-xp.*$PWD/app" "/proc/$PID/maps"
	local base=0
	if readelf -h app | grep -q DYN; then
		base=$(grep -m1 "$PWD/app" "/proc/$PID/maps" | cut -d- -f1)
	fi
	# pprof takes these for return addresses, and subtracts 1.
	printf 'heap profile: 1: 64 [1: 64] @ heapprofile\n1: 64 [1: 64] @ 0x%x\n\nMAPPED_LIBRARIES:\n%s\n' \
		$((0x$base + 0x$1 + 1)) "$(<"/proc/$PID/maps")" >legacy
	stop "$PID"
	go tool pprof -proto -symbolize=none -buildid="$(build_id_of app)" -output foreign.pb.gz legacy
}

@test "naming later equals a recording made with the debug file in place" {
	record_twice
	assert_equals_recording
	assert_equal "$(samples named.folded ';main;touch_all;touch$')" 300
	assert_equal "$(samples named.folded ';main;Pager::last$')" 200
	assert_equal "$(samples named.folded ';main;unsized$')" 100
}

@test "names that come later are spelled as the recording's options asked" {
	record_twice --lines --signatures --no-inline
	assert_equals_recording
	assert_equal "$(samples named.folded ';main;touch_all\(char\*, int\)$')" 300
}

@test "counted calls stay with their function, not one that is inlined at its start" {
	needs_bpf
	ship "$PROGRAMS/pages"
	assert_equal "$(name_of "$PROGRAMS/pages" '^counted$');touch" "$(names "$PROGRAMS/pages" "$(address_of "$PROGRAMS/pages" counted)")"
	"$FLAMETAP" record --count-calls counted:arg2:int -o p.json -- ./app
	"$FLAMETAP" symbolize p.json --debug-dir debug -o named.json
	"$FLAMETAP" convert named.json --metric calls -o calls.folded
	assert_equal "$(samples calls.folded ';main;counted$')" 7
	assert_matches "$(jq -r '.flametap.distributions[0].frame.file' named.json)" '/pages.cpp$'
}

@test "the timeline follows samples into the functions that were inlined" {
	needs_bpf
	ship "$PROGRAMS/layers-pie"
	"$FLAMETAP" record --timeline -o p.json -- ./app 0.05
	"$FLAMETAP" symbolize p.json --debug-dir debug -o named.json -o named.folded
	local times='[.flametap.threads[].timeline[][0]]'
	assert_equal "$(jq -c "$times" named.json)" "$(jq -c "$times" p.json)"
	assert_share_at_least named.folded ';main;outer;middle;inner(;|$)' 80
}

@test "it needs no root, and says what it used" {
	record_faults -o p.json
	open_to_all
	chmod -R a+rX .
	run -0 --separate-stderr "${AS_NOBODY[@]}" ./flametap symbolize p.json --debug-dir debug -o p.folded
	assert_matches "$stderr" "named [0-9]+ addresses in $PWD/app from $PWD/debug/kept.dbg"
	assert_equal "$(samples p.folded ';main;touch_all;touch$')" 300
}

@test "a file of another build is never used, and what is missing is said" {
	record_faults -o p.json -o before.folded
	rm debug/*
	cp "$PROGRAMS/layers-pie" app
	run -0 --separate-stderr "$FLAMETAP" symbolize p.json --debug-dir debug -o p.folded
	assert_contains "$stderr" "in $PWD/app still unnamed: no debug file has the build ID $(build_id_of "$PROGRAMS/pages")"
	cp app debug/app.debug
	cp app "$(by_build_id debug "$PROGRAMS/pages")"
	run -0 --separate-stderr "$FLAMETAP" symbolize p.json --debug-dir debug -o p.folded
	assert_contains "$stderr" 'it belongs to another build'
	diff before.folded p.folded
}

@test "a program without a build ID, and a profile without addresses, are left as they are" {
	record_faults -o p.json
	jq 'del(.flametap.addresses)' p.json >old.json
	run -0 "$FLAMETAP" symbolize old.json --debug-dir debug -o p.folded
	assert_contains "$output" "in $PWD/app still unnamed: the profile has only their functions"
	ship "$PROGRAMS/layers-no-id"
	"$FLAMETAP" record -o p.json -- ./app 0.02
	run -0 "$FLAMETAP" symbolize p.json --debug-dir debug -o p.folded
	assert_contains "$output" "in $PWD/app still unnamed: it has no build ID"
	refute_samples p.folded outer
}

@test "report, convert and diff take --debug-dir, and name nothing without it" {
	record_faults -o p.json -o p.pb.gz
	local touch='[.functions[] | select(.name == "touch") | .self // .self_after]'
	assert_equal "$("$FLAMETAP" report p.json --format json | jq -c "$touch")" '[]'
	assert_equal "$("$FLAMETAP" report p.json --debug-dir debug --format json | jq -c "$touch")" '[300]'
	assert_equal "$("$FLAMETAP" report p.json --debug-dir debug --by line --format json | jq -c "$touch")" '[300]'
	assert_equal "$("$FLAMETAP" diff p.json p.pb.gz --debug-dir debug -n 0 --format json | jq -c "$touch")" '[300]'
	"$FLAMETAP" convert p.pb.gz --debug-dir debug --focus '^touch_all$' -o p.folded
	assert_equal "$(<p.folded)" 'app;touch_all;touch 300'
}

@test "addresses outlast merging, grouping and filters" {
	record_faults -o p.json -o p.pb.gz
	"$FLAMETAP" convert p.json p.pb.gz --group-by all --ignore '^_dl_start$' --compact -o both.json
	"$FLAMETAP" symbolize both.json --debug-dir debug -o p.folded
	assert_equal "$(samples p.folded ';main;touch_all;touch$')" 600
}

@test "debuginfod names a profile" {
	needs debuginfod curl
	record_faults -o p.json
	# The server cannot be told which address to bind, so it gets a network that has only loopback.
	start unshare --net sh -c 'busybox ip link set lo up && exec debuginfod -F -p 8002 -d :memory: debug 2>server.log'
	eventually has_name "$PID" debuginfod
	eventually nsenter -t "$PID" -n curl -fso /dev/null "http://127.0.0.1:8002/buildid/$(build_id_of debug/kept.dbg)/debuginfo"
	DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$PWD/cache \
		nsenter -t "$PID" -n "$FLAMETAP" symbolize p.json --debuginfod -o p.folded
	assert_equal "$(samples p.folded ';main;touch_all;touch$')" 300
}

@test "go tool pprof -symbolize=force names our file" {
	needs go
	needs_bpf
	local variant
	for variant in pie fixed lld; do
		ship "$PROGRAMS/layers-$variant"
		"$FLAMETAP" record -o p.pb.gz -- ./app 0.05
		run -0 --separate-stderr go tool pprof -top -lines -symbolize=force "$PROGRAMS/layers-$variant" p.pb.gz
		assert_matches "$(grep -A1 flat% <<<"$output")" "/layers.c:$(line_of "$LAYERS_SOURCE" 'runs inner')\$"
		# Go misses main, whose lines are out of order in the table. So addr2line checks the address of its call.
		assert_contains "$(go tool pprof -raw -symbolize=none p.pb.gz | awk '/ M=1 / { print $2 }' |
			addr2line -e "$PROGRAMS/layers-$variant")" "/layers.c:$(line_of "$LAYERS_SOURCE" 'runs main')"
	done
}

@test "another tool's pprof file is named, from a debug file or the whole program, whatever the linker" {
	needs go
	local variant
	for variant in pie fixed gold lld mold; do
		ship "$PROGRAMS/layers-$variant"
		foreign_profile "$(loop_of "$PROGRAMS/layers-$variant")"
		rm app
		"$FLAMETAP" convert foreign.pb.gz -o foreign.json
		"$FLAMETAP" symbolize foreign.json --debug-dir debug -o p.folded
		assert_equal "$variant $(<p.folded)" "$variant outer;middle;inner 64"
		cp "$PROGRAMS/layers-$variant" debug/kept.dbg
		"$FLAMETAP" symbolize foreign.pb.gz --debug-dir debug -o p.folded
		assert_equal "$variant $(<p.folded)" "$variant outer;middle;inner 64"
	done
}

@test "a mapping that fits no segment of the debug file is not guessed at" {
	needs go
	ship "$PROGRAMS/layers-pie"
	foreign_profile "$(loop_of "$PROGRAMS/layers-pie")"
	rm app
	"$FLAMETAP" convert foreign.pb.gz -o - --format speedscope | jq '.flametap.addresses.mappings[0].limit += 4096' >p.json
	run -0 "$FLAMETAP" symbolize p.json --debug-dir debug -o p.folded
	assert_contains "$output" 'fits no segment'
	assert_matches "$(<p.folded)" '^\[app\+0x'
}

@test "a profile from another architecture is named" {
	local program=$PROGRAMS/foreign-arm64 address
	address=$(readelf -sW "$program" | awk '$8 == "outer" { print $2; exit }')
	mkdir debug && cp "$program" debug
	jq -n --arg id "$(build_id_of "$program")" --argjson address $((0x$address)) '{
		shared: {frames: [{name: "[app]", module: "/app", build_id: $id, kind: "native", addresses: [$address]}]},
		profiles: [{type: "sampled", unit: "none", samples: [[0]], weights: [3]}],
		flametap: {version: 1, metrics: [{name: "samples", unit: "count"}],
			threads: [{stacks: [{entry: 0, values: [3]}]}], addresses: {parts: [""]}}}' >p.json
	run -0 --separate-stderr "$FLAMETAP" symbolize p.json --debug-dir debug -o - --format folded
	assert_equal "$output" 'outer;inner 3'
	# Without DWARF and its own symbol, the function has only the mark that says that code begins there.
	objcopy -I elf64-little --strip-debug --strip-symbol outer "$program" debug/foreign-arm64
	assert_contains "$(readelf -sW debug/foreign-arm64)" ' $x'
	run -0 --separate-stderr "$FLAMETAP" symbolize p.json --debug-dir debug -o - --format folded
	refute_contains "$output" '$x'
}

@test "addresses that do not fit their stacks are refused, but only where they are needed" {
	record_faults -o p.json
	local change
	for change in '.parts |= .[1:]' '.parts += [""]' '.parts[] += "A"' '.parts |= map(sub(" [0-9]+$"; " 9999"))'; do
		jq ".flametap.addresses |= ($change)" p.json >bad.json
		assert_refused 'do not fit its stacks' "$FLAMETAP" symbolize bad.json -o out.json
		diff <("$FLAMETAP" report p.json) <("$FLAMETAP" report bad.json)
	done
}

@test "views have one frame and one stack for a function, however many addresses it has" {
	record_faults -o p.json -o p.folded
	local name
	name="[app+0x$(plus "$(address_of "$PROGRAMS/pages" _ZL9touch_allPci)" 0)]"
	assert_equal "$(jq -c --arg name "$name" '[.shared.frames[] | select(.name == $name) | .addresses | length]' p.json)" '[2]'
	assert_equal "$(grep -F "$name" p.folded | sed 's/.* //')" 300
	assert_equal "$("$FLAMETAP" report p.json --full --format json |
		jq -c --arg name "$name" '[.stacks[] | select(.stack[-1] == $name) | .total]')" '[300]'
}

@test "the kernel's addresses are not given away" {
	needs_bpf
	"$FLAMETAP" record -o p.json -- dd if=/dev/zero of=/dev/null bs=1M count=2000
	local name offset text
	read -r name offset < <(jq -r 'first(.shared.frames[] | select(.name == "do_syscall_64")) | "\(.name) \(.addresses[0])"' p.json)
	text=$(awk '$3 == "_stext" { print $1; exit }' /proc/kallsyms)
	assert_between $((0x$text + offset - 0x$(awk -v name="$name" '$3 == name { print $1; exit }' /proc/kallsyms))) 1 4096
}

@test "the report shows the nearest named caller of a frame that has no name" {
	printf '%s\n' 'main;encode;[lib.so+0x10];[lib.so+0x20] 60' 'main;decode;[lib.so+0x20] 20' \
		'main;encode;[lib.so+0x10] 15' '[incomplete];[lib.so+0x30] 4' 'main 1' >p.folded
	run -0 "$FLAMETAP" report p.folded
	assert_matches "$output" '\[lib.so\+0x20\] +75% under encode.*\[lib.so\+0x10\] +under encode'
	assert_equal "$("$FLAMETAP" report p.folded -n 4 --format json | jq -c '[.functions[] | [.named_caller, .named_caller_percent]]')" \
		'[["encode",75],["encode",100],["",null],["",null]]'
}

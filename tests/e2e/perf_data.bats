#!/usr/bin/env bats
# perf.data, as the real perf writes it.
# shellcheck disable=SC2154

load helpers

setup() {
	common_setup
	needs_root
	needs perf
	export HOME=$PWD DEBUGINFOD_URLS=
}

# Its buffer holds all that these tests record, so that none is lost on a busy machine.
record() {
	perf record -q --no-bpf-event -m 16M -e cpu-clock -F 999 "$@"
}

perfs_count() {
	perf script -i "$1" -G -F event 2>/dev/null | grep -c "${2:-.}"
}

read_stacks() {
	"$FLAMETAP" convert --metric samples -o p.folded "$@"
}

# Another program with the same layout, so that its names would fit.
make_twin() {
	objcopy --redefine-sym sixty=other --remove-section .note.gnu.build-id "$WORKLOADS/split" "$1"
}

@test "copied stacks are walked to the true profile, with perf's count: from a file, a pipe, -z and gzip" {
	record --call-graph dwarf -o file.data "$WORKLOADS/split" 0.4
	record --call-graph dwarf -z -o packed.data "$WORKLOADS/split" 0.4
	record --call-graph dwarf -o - "$WORKLOADS/split" 0.4 >pipe.data
	record --call-graph dwarf -z -o - "$WORKLOADS/split" 0.4 >packed-pipe.data
	for file in *.data; do
		read_stacks "$file"
		assert_equal "$file $(samples p.folded .)" "$file $(perfs_count "$file")"
		assert_split p.folded
		assert_share_at_least p.folded '^split;_start;.*;main;run;[a-z]+;work;burn;' 95
		mv p.folded expected
		gzip -1 <"$file" | read_stacks -
		diff expected p.folded
	done
}

@test "a compiler's stacks are whole at least as often as perf's own, and its kernel frames have perf's names" {
	needs g++
	record --call-graph dwarf -o perf.data g++ -O1 -fsyntax-only "$ROOT/tests/workloads/symbols/patterns.cpp"
	perf script --no-inline -i perf.data | "$FLAMETAP" convert - --metric samples --annotate -o perfs.folded
	read_stacks perf.data --annotate
	assert_equal "$(samples p.folded .)" "$(samples perfs.folded .)"
	assert_samples p.folded '^cc1plus;_start;.*;main;' "$(samples perfs.folded '^cc1plus;_start;.*;main;')"
	assert_samples p.folded ';(asm_exc_page_fault|el0_da)_\[k\]' 1
	assert_equal "$(samples p.folded ';handle_mm_fault_\[k\]')" "$(samples perfs.folded ';handle_mm_fault_\[k\]')"
}

@test "frame pointers give the true profile, and a copy that is too short is marked" {
	record -g -o perf.data "$WORKLOADS/split" 0.4
	read_stacks perf.data
	assert_equal "$(samples p.folded .)" "$(perfs_count perf.data)"
	assert_split p.folded
	record --call-graph dwarf,64 -o perf.data "$WORKLOADS/split" 0.2
	"$FLAMETAP" convert perf.data -o p.json -o p.folded
	assert_share_at_least p.folded '^split;\[truncated\];' 95
	assert_contains "$(jq '.flametap.incomplete | max_by(.count) | .cause' p.json)" "perf's copy"
}

@test "of several events the first is read, and --metric picks another" {
	perf record -q --no-bpf-event -e cpu-clock/period=1000000/,page-faults/period=1/u -o perf.data "$WORKLOADS/split" 0.1
	run -0 "$FLAMETAP" report perf.data
	assert_contains "$output" "page-faults/period=1/ ($(perfs_count perf.data page-faults) samples)"
	assert_contains "$output" 'perf recorded no callers'
	perf record -q --no-bpf-event -c 1000000 -e cpu-clock -e page-faults:u -c 3 -g -o - true >perf.data
	"$FLAMETAP" convert perf.data --metric page-faults -o p.json
	assert_equal "$(jq '[.profiles[].weights[]] | add' p.json)" $((3 * $(perfs_count perf.data page-faults)))
}

@test "threads, forks and execs keep their own names and code, and --from cuts by time" {
	record -g -o perf.data sh -c "$WORKLOADS/split 0.2; sleep 0.3; exec $WORKLOADS/symbols/layers-clang 0.2"
	"$FLAMETAP" convert perf.data -o p.json
	diff <(jq -r '.flametap.threads[] | "\([.stacks[].values[0]] | add) \(.name) \(.pid)/\(.tid)"' p.json | sort) \
		<(perf script -i perf.data -G -F comm,pid,tid | sort | uniq -c | awk '{ $1 = $1; print }' | sort)
	read_stacks perf.data --to 0.45
	assert_samples p.folded ';sixty;'
	refute_samples p.folded ';outer;'
	read_stacks perf.data
	assert_samples p.folded '^layers-clang;.*outer;middle;inner' 100
}

@test "a replaced program is found in perf's cache or in --debug-dir, and its successor is never used" {
	cp "$WORKLOADS/split" app
	record --call-graph dwarf -o perf.data ./app 0.3
	mkdir builds
	mv app builds/old
	make_twin app
	read_stacks perf.data
	assert_share p.folded ';run;sixty;' 60

	rm -r .debug
	run -0 read_stacks perf.data
	assert_contains "$output" "no file here is the build $(readelf -n builds/old | awk '/Build ID/ { print $3 }') of $PWD/app"
	assert_share_at_least p.folded '^app;\[incomplete\];.*\[app\+0x' 95
	read_stacks perf.data --debug-dir builds
	assert_share p.folded '^app;_start;.*;run;sixty;' 60
}

@test "without build IDs, a program that was rebuilt or written over is not used" {
	cp "$WORKLOADS/split" app
	make_twin twin
	record -z -g -o perf.data ./app 0.2
	read_stacks perf.data
	assert_samples p.folded ';sixty;'
	for change in 'cat twin >app' 'rm app && cp twin app && touch perf.data'; do
		eval "$change"
		run -0 read_stacks perf.data
		assert_contains "$output" "it has no build ID for $PWD/app"
		refute_samples p.folded ';(sixty|other|thirty);'
	done
}

@test "another kernel is named from perf's cache, and without that not at all" {
	record -g -o perf.data dd if=/dev/zero of=/dev/null bs=64k count=30000 status=none
	read_stacks perf.data
	assert_samples p.folded ';vfs_read;' 5
	mv p.folded expected
	id=$(perf buildid-list -k -i perf.data)
	python3 -c 'import sys; data = open("perf.data", "rb").read()
open("other.data", "wb").write(data.replace(bytes.fromhex(sys.argv[1]), bytes.fromhex("ab" + sys.argv[1][2:-2] + "cd")))' "$id"
	run -0 read_stacks other.data
	assert_contains "$output" 'not known to be the same kernel'
	refute_samples p.folded vfs_read
	mkdir -p ".debug/.build-id/ab/${id:2:-2}cd"
	# It was loaded elsewhere when perf copied this.
	sed 's/^ffff/fffe/' /proc/kallsyms >".debug/.build-id/ab/${id:2:-2}cd/kallsyms"
	read_stacks other.data
	diff expected p.folded
}

@test "generated code is named from the perf map that its process left" {
	needs node
	record -g -o perf.data node --perf-basic-prof --no-logfile-per-isolate --logfile=/dev/null -e \
		'require("fs").writeFileSync("pid", String(process.pid)); function spin() { let s = 0; for (let i = 0; i < 4e8; i++) s ^= i; return s; } spin();'
	read_stacks perf.data
	rm "/tmp/perf-$(<pid).map"
	assert_share_at_least p.folded ';spin$' 30
}

@test "lost samples are counted as perf counts them" {
	# shellcheck disable=SC2016
	perf record -q --no-bpf-event -m 8 -e cpu-clock -F 999 --call-graph dwarf -o perf.data \
		sh -c 'kill -STOP $PPID; "$0" 0.2; kill -CONT $PPID; "$0" 0.1' "$WORKLOADS/split"
	"$FLAMETAP" convert perf.data -o p.json
	lost=$(jq '.flametap.lost[0].count' p.json)
	assert_between "$lost" 150 400
	assert_equal "$(jq '.flametap.taken' p.json)" $((lost + $(perfs_count perf.data)))
}

@test "a file that is cut short is refused, and one that perf did not finish is read with a warning" {
	record -g -o perf.data "$WORKLOADS/split" 0.1
	read -r start size < <(od -An -t u8 -j 40 -N 16 perf.data)
	assert_refused truncated "$FLAMETAP" report <(head -c $((start + size / 2)) perf.data)
	# The size of the records, and all that follows them, is written last.
	{ head -c 48 perf.data && head -c 8 /dev/zero && head -c $((start + size)) perf.data | tail -c +57; } >killed.data
	run -0 read_stacks killed.data
	assert_contains "$output" 'perf did not finish it'
	assert_equal "$(samples p.folded ';run;')" "$("$FLAMETAP" convert perf.data --metric samples -o - --format folded | samples /dev/stdin ';run;')"
}

@test "report --by line tells a function's lines apart" {
	record --call-graph dwarf -o perf.data "$WORKLOADS/split" 0.1
	"$FLAMETAP" report perf.data --by line --top 0 --format json >lines.json
	assert_contains " $(jq -r '[.functions[] | select(.name == "run") | .line] | join(" ")' lines.json) " \
		" $(grep -n 'sixty(round)' "$ROOT/tests/workloads/split.c" | cut -d: -f1) "
}

@test "diff compares two recordings" {
	record -g -o before.data "$WORKLOADS/split" 0.2
	record -g -o after.data "$WORKLOADS/symbols/layers-clang" 0.2
	run -0 "$FLAMETAP" diff before.data after.data
	assert_contains "$output" inner
	assert_contains "$output" spin
}

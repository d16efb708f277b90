#!/usr/bin/env bats
# Converting and merging, checked against other tools and their files.

load helpers

OURS=$BATS_TEST_DIRNAME/../data/version-1.speedscope.json

folded() {
	"$FLAMETAP" convert "$@" -o - --format folded
}

# total FILE [OPTION...]: the sum of the counts in its folded stacks.
total() {
	folded "$@" | awk '{ sum += $NF } END { printf sum % 1 ? "%g\n" : "%.0f\n", sum }'
}

# Prints "NAME SELF TOTAL" for each function, in nanoseconds. To `report`, a wait is its caller's self time.
pprof_top() {
	go tool pprof -top -unit=ns -nodefraction=0 -nodecount=100000 -symbolize=none -hide='^\[waiting' "$1" |
		awk '$2 ~ /%$/ && $5 ~ /[0-9]%$/ { self = $1; total = $4; for (i = 0; i < 5; i++) sub(/^ *[^ ]+ +/, "")
			sub(/ \((partial-)?inline\)$/, ""); printf "%s %.0f %.0f\n", $0, self, total }' | sort
}

our_top() {
	"$FLAMETAP" report "$1" --top 0 --format json |
		jq -r '.functions[] | select(.total > 0 and (.name | startswith("[waiting") | not)) | [.name, .self, .total] | @tsv' |
		awk -F '\t' '{ printf "%s %.0f %.0f\n", $1, $2 * 1e9, $3 * 1e9 }' | sort
}

@test "other profilers' files read to their known totals" {
	needs_samples
	while read -r file expected metric; do
		assert_equal "$file $(total "$SAMPLES/$file" ${metric:+--metric "$metric"})" "$file $expected"
	done <<-'END'
		speedscope/evented-0.0.1.speedscope.json 14
		speedscope/sampled-0.1.2.speedscope.json 14000000000
		speedscope/two-sampled.speedscope.json 28000000000
		folded/crlf.folded 14
		folded/utf16-le.folded 14
		folded/utf8-bom.folded 14
		folded/comments-and-junk.folded 14
		folded/fractional-spaces.folded 334.618
		folded/two-count-diff.folded 513
		folded/two-count-diff.folded 333 before
		folded/austin.folded 291
		folded/vertx-java.folded 285
		perf-script/two-events.perf.txt 111 cycles
		perf-script/dd-period.perf.txt 11 samples
		pprof/go-contention-plain.pb 4114869210214492
		pprof/go-contention-plain.pb 387153502 contentions
		pprof/cpp-unsymbolized.pb.gz 7120000000
		pprof/parca-threads.pb.gz 190
		cpuprofile/chrome-65.cpuprofile 29 samples
		cpuprofile/old-head-tree.cpuprofile 29 samples
		cpuprofile/node-hello.cpuprofile 150 samples
	END
}

@test "perf script files give the stacks that the collapsers give" {
	needs_samples
	# The collapsers also cut into regular expressions and Java signatures, keep the L of a class without a package,
	# and mark frames only when asked.
	tidy() {
		sed -E 's/_\[[kji]\]//g; s/;LCounter/;Counter/g; s/(RegExp:|\(L)[^;]*(;| ([0-9]+)$)/\1 \3/g' | sort
	}
	for file in "$SAMPLES"/perf-script/*.perf.txt; do
		diff <(folded "$file" | tidy) <(tidy <"${file%.perf.txt}.expected.folded")
	done
}

@test "invalid files of other profilers are refused, with the place and the cause" {
	needs_samples
	run -2 folded "$SAMPLES/speedscope/invalid-order.speedscope.json"
	assert_matches "$output" 'line 20, column [0-9]+: .*not the innermost open frame'
	run -2 folded "$SAMPLES/speedscope/invalid-unclosed.speedscope.json"
	assert_contains "$output" 'never closed'
	run -2 folded "$SAMPLES/pprof/legacy-not-protobuf.cpu"
	assert_contains "$output" 'go tool pprof -proto'
}

@test "go tool pprof gives our self and total figures for a file that we wrote" {
	needs go jq
	"$FLAMETAP" convert "$OURS" -o p.pb.gz
	assert_contains "$(pprof_top p.pb.gz)" 'parse 20000000 40000000'
	diff <(pprof_top p.pb.gz) <(our_top "$OURS")
}

@test "go tool pprof gives our self and total figures for a profile of Go's" {
	needs go jq
	needs_samples
	pprof_top "$SAMPLES/pprof/go-contention-plain.pb" >theirs
	our_top "$SAMPLES/pprof/go-contention-plain.pb" >ours
	assert_between "$(wc -l <theirs)" 100 1000
	# Seconds in JSON have fewer digits than these nanoseconds.
	paste -d ' ' theirs ours | awk '$1 != $4 || ($2 - $5) ^ 2 > ($2 / 1e8) ^ 2 + 1 || ($3 - $6) ^ 2 > ($3 / 1e8) ^ 2 + 1 {
		print; wrong = 1; exit } END { exit wrong }'
}

@test "go tool pprof sees mappings, build IDs, inlined lines and labels, and we read what it rewrites" {
	needs go
	"$FLAMETAP" convert "$OURS" -o p.pprof
	run -0 go tool pprof -raw p.pprof
	assert_matches "$output" '1: [^ ]+ /usr/bin/shop 00c0ffee'
	assert_matches "$output" 'parse /src/shop/parse.h:27[^'$'\n'']*'$'\n'' +main /src/shop/main.c'
	for label in 'pid:[812]' 'tid:[815]' 'process:[shop]' 'thread:[worker]' 'container_id:[0123456789ab]' \
		'cgroup:[/system.slice/shop.service]' 'systemd_unit:[shop.service]'; do
		assert_contains "$output" "$label"
	done
	go tool pprof -proto p.pprof p.pprof >twice.pb.gz
	diff <(folded twice.pb.gz | sort) <(folded "$OURS" "$OURS" | sort)
}

@test "a real py-spy recording reads as py-spy's own arithmetic says" {
	needs_root
	needs jq
	wants "$CONDA/python3.12/bin/python3"
	wants "$CONDA/py-spy/bin/py-spy"
	printf '%s\n' 'import time' 'def hot():' '    end = time.thread_time() + 0.5' \
		'    while time.thread_time() < end:' '        pass' 'hot()' >work.py
	# It can report failure after writing the file, when the child ends first.
	"$CONDA/py-spy/bin/py-spy" record -r 200 -f speedscope -o spy.json -- "$CONDA/python3.12/bin/python3" work.py || true
	local in_hot
	in_hot=$(jq '.shared.frames as $frames | [.profiles[].samples[] | select(length > 0 and $frames[.[-1]].name == "hot")]
		| length' spy.json)
	assert_between "$in_hot" 5 1e9
	"$FLAMETAP" report spy.json --format json >report.json
	assert_equal "$(jq .samples report.json)" "$(jq '[.profiles[].samples[]] | length' spy.json)"
	assert_near "$(jq .total report.json)" "$(jq '[.profiles[].weights[]] | add' spy.json)" 0.01
	assert_near "$(jq '.functions[] | select(.name == "hot") | .self * 200' report.json)" "$in_hot" 0.01
}

@test "a real perf script reads to the workload's true profile" {
	needs_root
	needs perf
	perf record -q -N -e cpu-clock -F 999 -g -o perf.data "$WORKLOADS/split" 0.4
	for fields in +pid -period -time +srcline; do
		perf script -i perf.data -F "$fields" >perf.txt
		folded - --metric samples <perf.txt >p.folded 2>warnings
		assert_equal "$(<warnings)" ''
		assert_equal "$(samples p.folded)" "$(grep -c '^split' perf.txt)"
		assert_split p.folded
	done
}

@test "no other field of perf script changes a profile" {
	needs_root
	needs perf
	extras=addr,data_src,weight,ins_lat,iregs,uregs,insn,insnlen,phys_addr,data_page_size,code_page_size
	for chains in -g --sample-cpu; do
		perf record -q -N -e page-faults -c 7 "$chains" -d -W -k mono --phys-data --data-page-size --code-page-size \
			-Iax --user-regs=sp -o perf.data "$WORKLOADS/split" 0
		for base in comm,tid,time,event,ip,sym,dso comm,time,ip,sym; do
			perf script -i perf.data -F "$base" | folded - >expected
			assert_equal "$(samples expected '^split;')" "$(perf script -i perf.data -F tid | wc -l)"
			for more in addr weight phys_addr code_page_size "$extras,misc,tod,flags,ipc,callindent,symoff"; do
				perf script -i perf.data -F "$base,$more" | folded - 2>&1 | diff expected -
			done
		done
	done
}

@test "a real .cpuprofile of Node's has its hot function" {
	needs node jq
	node --cpu-prof --cpu-prof-name=p.cpuprofile -e 'function hot() { let x = 0; for (let i = 0; i < 1e8; i++) x ^= i }; hot()'
	folded p.cpuprofile --metric samples >p.folded
	assert_equal "$(samples p.folded)" "$(jq '.samples | length' p.cpuprofile)"
	assert_samples p.folded ';hot$' 5
}

@test "JavaScript functions of one name on one line stay apart, in every format that has lines" {
	cat >p.cpuprofile <<-EOF
		{"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2, 3]},
		{"id": 2, "callFrame": {"functionName": "", "url": "m.js", "lineNumber": 0, "columnNumber": 12}},
		{"id": 3, "callFrame": {"functionName": "", "url": "m.js", "lineNumber": 0, "columnNumber": 70000}}],
		"startTime": 0, "endTime": 4, "samples": [2, 3, 3, 3], "timeDeltas": [0, 1, 1, 1]}
	EOF
	"$FLAMETAP" convert p.cpuprofile -o p.json -o p.pb.gz
	for file in p.cpuprofile p.json p.pb.gz; do
		assert_matches "$("$FLAMETAP" report "$file")" $'75.0%[^\n]* m.js:1:70001\n[^\n]*25.0%[^\n]* m.js:1:13\n'
	done
}

@test "files of several formats merge, gzip and standard input too" {
	printf 'shop;main;parse 5\n' | gzip >a.gz
	"$FLAMETAP" convert "$OURS" -o b.pb.gz
	folded a.gz b.pb.gz - <"$OURS" >merged.folded
	assert_samples merged.folded '^shop;main;parse$' 9 9
	assert_samples merged.folded '' 25 25
}

@test "inputs whose units cannot be added are refused by name" {
	echo '{"profiles":[{"type":"evented","unit":"bytes","events":[{"type":"O","at":0,"frame":0},
		{"type":"C","at":8,"frame":0}]}],"shared":{"frames":[{"name":"a"}]}}' >heap.json
	echo 'a 1' >cpu.folded
	run -2 "$FLAMETAP" convert cpu.folded heap.json -o out.json
	assert_matches "$output" 'cpu.folded with heap.json.*count.*bytes'
	[[ ! -e out.json ]]
}

@test "--metric picks speedscope's weights and unit, and the other values stay in the file" {
	needs jq node
	for case in 'time seconds 0.14' 'samples none 10' 'calls none 7' 'bytes bytes 4096'; do
		read -r metric unit sum <<<"$case"
		"$FLAMETAP" convert "$OURS" --metric "$metric" -o "$metric.json"
		assert_equal "$(jq -r '.profiles[0].unit' "$metric.json")" "$unit"
		assert_near "$(jq '[.profiles[].weights[]] | add' "$metric.json")" "$sum" 0.01
		assert_equal "$(total "$metric.json" --metric calls) $(total "$metric.json" --metric time)" '7 140000000'
	done
	node "$BATS_TEST_DIRNAME/valid_speedscope.mjs" ./*.json
}

@test "a function's tiers are one frame in speedscope, and are read back" {
	needs jq
	"$FLAMETAP" convert "$OURS" -o p.json
	assert_equal "$(jq '[.shared.frames[] | select(.name == "render")] | length' p.json)" 1
	folded p.json --metric samples --annotate >p.folded
	assert_samples p.folded ';render_\[j\]$' 3 3
	assert_samples p.folded ';render$' 1 1
	assert_samples p.folded ';parse_\[i\];vfs_read_\[k\]$' 2 2
}

@test "above 500,000 samples speedscope's file has an entry for each stack, and flametap says so" {
	needs jq
	run -0 "$FLAMETAP" convert - -o all.json <<<$'a 499999\nb 1'
	refute_contains "$output" distinct
	assert_equal "$(jq '.profiles[0].samples | length' all.json)" 500000
	run -0 "$FLAMETAP" convert - -o compact.json <<<$'a 500000\nb 1'
	assert_contains "$output" 'one entry for each distinct stack'
	assert_equal "$(jq -c '.profiles[0].weights' compact.json)" '[500000,1]'
}

@test "the landmarks graph has every field, exact calls, bytes and a sampler" {
	needs jq
	"$FLAMETAP" convert "$OURS" -o p.landmarks.json
	node_of() {
		jq -c --arg name "$1" ".nodes[] | select(.name == \$name) | $2" p.landmarks.json
	}
	assert_equal "$(jq -r '[.nodes[] | keys | join(" ")] | unique[]' p.landmarks.json)" \
		'allocated_bytes allocated_bytes_major calls children distrib id kind landmark_id location name sys_time time'
	jq -e '.nodes as $nodes | .root == 0 and [$nodes[].id] == [range($nodes | length)]
		and all($nodes[]; .calls > 0 and .time >= ([$nodes[.children[]].time] | add))' p.landmarks.json
	assert_equal "$(node_of ROOT '[.kind, .calls, .time, .sys_time]')" '["root",10,140000000,0.09]'
	assert_equal "$(node_of render '[.calls, .location]')" '[4,"/srv/app.js:3"]'
	assert_equal "$(node_of lookup '[.calls, .allocated_bytes, .children]')" "[7,4096,[$(node_of lookup:arg2 .id)]]"
	assert_equal "$(node_of lookup:arg2 '[.kind, .calls, (.distrib | length, (add | round))]')" '["sampler",7,7,19]'
}

#!/usr/bin/env bats
# JavaScript's functions from a Node that has no flags. Versions come from conda-forge; other tests use the system's.
# shellcheck disable=SC2016

load helpers

SCRIPTS=$ROOT/tests/workloads/node
SHAPES=$SCRIPTS/shapes.js
# Node calls its main thread by one name or another.
TIMER='^[^;]*;_start;.*;uv_run;.*;listOnTimeout.*'

setup() {
	common_setup
	needs_bpf
	needs node
}

# record ARGUMENT...: a recording of this version's Node. Options for flametap are in $OPTIONS.
record() {
	# Node 18 has no Maglev to turn off.
	((VERSION > 18)) || set -- "${@/--no-maglev/--no-warnings}"
	"$FLAMETAP" record "${OPTIONS[@]}" -o p.folded -o p.json -- "$RUNTIME_HOME/bin/node" "$@" >out
}

# assert_node_split START
assert_node_split() {
	assert_share p.folded "$1;round;sixty;mill(;|$)" 60 ';mill(;|$)'
	assert_share p.folded "$1;round;parts\.thirty;mill(;|$)" 30 ';mill(;|$)'
	assert_share p.folded "$1;round;run;mill(;|$)" 10 ';mill(;|$)'
	assert_share_at_least p.folded "$1;round;(sixty|parts\.thirty|run);mill(;|$)" 99 ';mill(;|$)'
}

# frames_of FUNCTION FILTER: the results of a jq filter on the function's frames, most frequent first.
frames_of() {
	jq -r --arg name "$1" '.shared.frames as $frames | .profiles[] | [.samples, .weights] | transpose[]
		| .[1] as $weight | $frames[.[0][]] | select(.name == $name) | "\($weight) \('"$2"')"' p.json |
		awk '{ sum[$2] += $1 } END { for (key in sum) print sum[key], key }' | sort -gr | cut -d' ' -f2
}

line_of() {
	grep -nF "$1" "$SHAPES" | cut -d: -f1
}

check_tier() {
	record "${@:2}" "$SHAPES" split 0.5
	assert_node_split "$TIMER;repeat"
	assert_equal "$(frames_of mill '"\(.kind),\(.inlined // false)"' | head -n 1)" "$1"
	assert_equal "$(frames_of sixty '"\(.file):\(.line):\(.col)"')" "$SHAPES:$(line_of 'function sixty'):15"
}

@test "Ignition's functions are in one stack with libuv and the thread's entry, with script, line and column" {
	each_version node check_tier interpreted,false --no-opt --no-maglev --no-sparkplug
}

@test "so are Sparkplug's" {
	each_version node check_tier jit,false --no-opt --no-maglev --always-sparkplug
}

# Node 24 has Maglev too, but tells of inlined functions only where they make a call.
check_maglev() {
	((VERSION < 26)) || check_tier jit,true --no-turbofan
}

@test "and those that Maglev and TurboFan inlined" {
	each_version node check_maglev
	each_version node check_tier jit,true --no-maglev
}

check_brief() {
	record -e 'function brief() { for (const t = process.cpuUsage(); process.cpuUsage(t).user < 6e4; ) for (let i = 1e5; i--; ); } brief()'
	assert_samples p.folded ';brief(;|$)' 20
	assert_samples p.folded '\[unreadable' 0 20
}

@test "a brief command has its functions named from its start" {
	each_version node check_brief
}

check_lines() {
	local OPTIONS=(--lines)
	record "$@" "$SHAPES" lines 0.4
	assert_share p.folded ";lines[^;]*:$(line_of 'i < few;')\)?(;|$)" 25 ';lines[ :][^;]*(;|$)'
	assert_share p.folded ";lines[^;]*:$(line_of 'i < many;')\)?(;|$)" 75 ';lines[ :][^;]*(;|$)'
}

@test "--lines splits a function in each tier" {
	each_version node check_lines --no-opt --no-maglev --no-sparkplug
	each_version node check_lines --no-opt --no-maglev --always-sparkplug
	each_version node check_lines
}

check_calling_lines() {
	local OPTIONS=(--lines) first second
	first=$(line_of 'j < 100000')
	second=$(line_of 'j < 300000')
	record --no-opt --no-maglev --no-sparkplug "$SHAPES" calling 0.4
	assert_share_at_least p.folded ";calling[^;]*:($first|$second)\)?(;|$)" 75 ';calling[ :][^;]*(;|$)'
	assert_share p.folded ";calling[^;]*:$second\)?(;|$)" 75 ";calling[^;]*:($first|$second)\)?(;|$)"
}

@test "the interpreter's calls reuse the register of its position, which leaves some samples with no line" {
	each_version node check_calling_lines
}

check_graphs() {
	record --expose-gc "$@" "$SCRIPTS/call_graphs.js" 1
	assert_samples p.folded ';g[0-9]_' 300
	assert_share_at_least p.folded '^[^;]*;_start;.*;g[0-9]_' 98 ';g[0-9]_'
	assert_equal "$(awk -F';' 'NR == FNR { edge[$0]; next } /\[incomplete\]/ { next } { sub(/ [0-9]+$/, ""); caller = ""
		for (i = 2; i <= NF; i++) {
			if ($i ~ /^g[0-9]_/ && caller !~ /^\[un/ && !(caller ";" $i in edge)) print caller ";" $i
			if ($i ~ /^(g[0-9]_|even$|odd$|\[unreadable|\[unknown inlining)/) caller = $i
		} }' out p.folded | sort -u)" ''
	# The host reads a function a moment after its first sample, and these flags move it all the time.
	(($#)) || assert_samples p.folded '\[unreadable.*;g[0-9]_|;(even|odd);.*\[unreadable' 0 "$(($(samples p.folded) / 50))"
}

@test "every call in a whole stack is in the program, while its code is deoptimised, moved and collected" {
	each_version node check_graphs
	each_version node check_graphs --stress-compaction
}

check_foreign() {
	record "$SHAPES" search 0.3
	assert_share_at_least p.folded "$TIMER;search;.*\[regular expression\]" 80 ';search(;|$)'
	record "$SHAPES" wasm 0.4
	assert_samples p.folded "$TIMER;throughWebAssembly;.*;\[WebAssembly\]$" 50
	assert_share_at_least p.folded "$TIMER;throughWebAssembly;.*;\[WebAssembly\];.*fromWebAssembly;mill" 99 ';mill(;|$)'
	record "$SHAPES" addon 0.4 "$WORKLOADS/addon.node"
	assert_samples p.folded "$TIMER;repeat;.*;in_add_on(;spin)?$" 50
	assert_share_at_least p.folded "$TIMER;repeat;.*;in_add_on;napi_call_function;.*;fromAddOn;mill" 99 ';mill(;|$)'
}

@test "stacks go through regular expressions, WebAssembly and an add-on" {
	each_version node check_foreign
}

check_categories() {
	record "$SHAPES" litter 0.5
	assert_samples p.folded "$TIMER;litter;.*Heap::CollectGarbage" 20
	"$FLAMETAP" report p.json >categories
	assert_contains "$(<categories)" 'Garbage collection'
	assert_contains "$(<categories)" 'Compiling'
}

@test "collecting and compiling are under the function that set them off, and in their categories" {
	each_version node check_categories
}

check_others() {
	record "$SHAPES" worker 0.5
	assert_node_split '^[^;]*;[_a-z0-9]*clone[^;]*;start_thread;.*;repeat'
	record "$SHAPES" cluster 0.5
	assert_node_split "$TIMER;repeat"
}

@test "a worker thread and a cluster's worker are named" {
	each_version node check_others
}

@test "anonymous functions on one line are told apart by their columns" {
	echo '[1].forEach(()=>{for(let i=0,s=0;i<1e8;i++)s=s*3+i|0});[1].forEach(()=>{for(let i=0,s=0;i<1e8;i++)s=s*3+i|0})' >min.js
	"$FLAMETAP" record -o p.json -- node min.js
	assert_equal "$(frames_of '(anonymous)' 'select(.file // "" | endswith("min.js")).col' | sort -n | xargs)" '1 13 68'
}

@test "Debian's stripped libnode, already running in a container as another user, is named" {
	wants "$CACHE/debian-node/node"
	cp "$SHAPES" .
	chmod o+x "$BATS_RUN_TMPDIR"
	chmod -R o+rX .
	start "${ISOLATED[@]}" "${AS_NOBODY[@]}" "$CACHE/debian-node/node" shapes.js split 600 >out
	eventually grep -q ready out
	start_recording -p "$(children_of "$PID")" -F 999 -o p.folded
	sleep 1
	finish_recording INT
	assert_node_split '^node;[^;]*;__libc_start_main;.*;uv_run;.*;repeat'
}

@test "dump and a wall profile show where a waiting thread is" {
	start node "$SHAPES" park 600 >out
	eventually sh -c '"$0" dump -p "$1" | grep -q "^    park at $2:"' "$FLAMETAP" "$PID" "$SHAPES"
	"$FLAMETAP" record --mode wall -d 0.3 -p "$PID" -o p.folded
	assert_samples p.folded "$TIMER;park;.*\[waiting: blocked\]$"
}

@test "a Node that a shell starts later gets its walker then" {
	"$FLAMETAP" record -o p.folded -- sh -c 'node "$0" split 0.5; true' "$SHAPES"
	assert_node_split "$TIMER;repeat"
}

@test "a V8 that is not understood gets one note and the advice, and its perf map is still read" {
	local library
	library=$(ldd "$(command -v node)" | awk '/libnode/ { print $3 }')
	library=$(realpath "${library:-$(command -v node)}")
	sed 's/v8dbg_off_fp_function\x00/v8dbg_off_fp_callable\x00/g' "$library" >edited
	chmod +x edited
	local edited=(unshare --mount --pid --fork --kill-child sh -c
		'mount --bind edited "$0" && mount -t tmpfs none /tmp && cd /tmp && exec "$@"' "$library" node "$SHAPES" split 0.3)
	run -0 "$FLAMETAP" record -o p.folded -- "${edited[@]}"
	assert_equal "$(grep -c 'only a perf map can name' <<<"$output")" 1
	assert_matches "$output" 'Node [^:]*: start it with --perf-basic-prof --interpreted-frames-native-stack'
	assert_samples p.folded ';\[anonymous code\]' 50
	refute_samples p.folded ';(repeat|round|mill)(;|$)'
	"$FLAMETAP" record --jit-flags -o p.folded -- "${edited[@]}"
	assert_samples p.folded "$TIMER;(repeat|round|mill)(;|$)" 100
}

@test "the basic sampler names functions too" {
	FLAMETAP_TEST_LIMITS=basic=1 each_version node check_tier jit,false --no-opt --no-maglev --always-sparkplug
}

#!/usr/bin/env bats
# CPython's functions among the native frames.

load helpers

SCRIPTS=$ROOT/tests/workloads/runtimes
export PYTHONDONTWRITEBYTECODE=1
MAIN='<module>;main;handle'
# Before 3.11 a function does not know its class.
THREAD='(Thread\.)?_bootstrap;(Thread\.)?_bootstrap_inner;(Thread\.)?run;work'

setup() {
	common_setup
	needs_bpf
}

# conda_python NAME: sets $PYTHON.
conda_python() {
	PYTHON=$CONDA/$1/bin/python3
	needs "$PYTHON"
}

# assert_mix FOLDED: the profile of mix.py is in it. Samples in the imports and in the threading module are not its.
assert_mix() {
	local own=';(handle|work|(Request\.)?parse|compress|produce|fetch|weigh|deflate)(;|$)'
	local chains="(start_call_main|\]);$MAIN;((Request\.)?parse|compress)(;|$)|(start_thread|\]);$THREAD;(produce|serve;fetch|weigh)(;|$)"
	assert_share_at_least "$1" "$chains" 99 "$own"
	assert_share "$1" ";$MAIN;(Request\.)?parse(;|$)" 30 "$own"
	assert_share "$1" ";$MAIN;compress(;|$)" 30 "$own"
	assert_share "$1" ";$THREAD;produce(;|$)" 15 "$own"
	assert_share "$1" ";$THREAD;serve;fetch(;|$)" 15 "$own"
	assert_share "$1" ";$THREAD;weigh(;|$)" 10 "$own"
	refute_samples "$1" '_PyEval_.*;(handle|work);|;(handle|work);.*_PyEval_'
}

# check_interpreter PYTHON
check_interpreter() {
	"$FLAMETAP" record -o p.folded -- "$1" "$SCRIPTS/mix.py" 0.5
	assert_mix p.folded
	assert_share_at_least p.folded ";$MAIN;compress;(zlib_compress[^;]*;)*deflate(;|$)" 80 ';compress(;|$)'
}

@test "Debian's stripped python3 has its functions in their places, in both threads and through zlib" {
	check_interpreter /usr/bin/python3
}

in_version() {
	"$1" "$RUNTIME_HOME/bin/python3"
}

@test "each version has its functions in their places" {
	each_version python in_version check_interpreter
}

check_collection() {
	local percent
	percent=$("$FLAMETAP" record -o p.folded -- "$1" "$SCRIPTS/hidden_costs.py" collect)
	assert_share p.folded ';collect;build;([^;]*<listcomp>;)?\[garbage collection\]' "$percent" ';collect;'
	"$FLAMETAP" record -o p.folded -- "$1" "$SCRIPTS/hidden_costs.py" finalize
	assert_samples p.folded ';work(;|$)' 50
	refute_samples p.folded ';work;.*garbage'
}

@test "collection is under the function that set it off, in no other thread, and in its category" {
	check_collection /usr/bin/python3
	echo 'python3;build;[garbage collection] 1' >p.folded
	assert_matches "$("$FLAMETAP" report p.folded)" '100\.0%.*Garbage collection'
	each_version python in_version check_collection
}

check_contention() {
	"$FLAMETAP" record --mode wall -o p.json -- "$1" "$SCRIPTS/hidden_costs.py" contend
	"$FLAMETAP" convert -t 'wörker with a long name' p.json -o workers.folded
	"$FLAMETAP" convert -t idle p.json -o idle.folded
	assert_equal "$(jq -r '.profiles[].name' p.json | grep -o 'wörker with a long name [0-3]' | sort -u | wc -l)" 4
	[[ $1 != *t/bin/python3 ]] || return 0
	assert_share_at_least workers.folded ';work;\[waiting for the GIL\];' 99 ';work;.*\[waiting: blocked\]'
	assert_matches "$("$FLAMETAP" report p.json | sed -n '/^Longest waits/,/^$/p')" 'blocked [^/]* \[waiting for the GIL\]'
	assert_samples idle.folded 'wait;.*futex'
	(($(samples idle.folded 'GIL') * 2 < $(samples idle.folded)))
}

@test "a wait for the GIL is told from other waits, and threads have the names that threading gave" {
	check_contention /usr/bin/python3
	each_version python in_version check_contention
}

@test "a file whose sections BOLT has renamed has its functions" {
	local python
	for python in /usr/bin/python3 "$WORKLOADS/python-static"; do
		objcopy --rename-section .rodata=.bolt.org.rodata "$python" python3
		PYTHONHOME=/usr "$FLAMETAP" record -o p.folded -- ./python3 "$SCRIPTS/mix.py" 0.2
		assert_samples p.folded ";$MAIN;compress"
	done
}

@test "no stack is rooted at a Python function while greenlets switch" {
	"$FLAMETAP" record -F 4999 -o p.folded -- /usr/bin/python3 "$SCRIPTS/hidden_costs.py" switch
	assert_samples p.folded ';switch\.<locals>\.descend' 100
	refute_samples p.folded '^python3;(<module>|switch)'
}

@test "Python in a shared library has its functions in their places, also when each stack is copied" {
	"$FLAMETAP" record --unwind copy -o p.folded -- "$WORKLOADS/python-shared" "$SCRIPTS/mix.py" 0.4
	assert_samples p.folded ";main;$MAIN;compress;deflate"
	sed -i 's/;main;<module>/;<module>/' p.folded
	assert_mix p.folded
}

@test "a static Python with no symbols has its functions" {
	"$FLAMETAP" record -o p.folded -- "$WORKLOADS/python-static" "$SCRIPTS/mix.py" 0.4
	assert_mix p.folded
}

@test "a forked worker in a container has its functions" {
	mkdir hidden
	# shellcheck disable=SC2016
	"$FLAMETAP" record -o p.folded -- unshare --mount --pid --fork sh -c \
		'mount -t tmpfs none hidden && cp /usr/bin/python3 hidden && exec hidden/python3 "$0" 0.4 fork' \
		"$SCRIPTS/mix.py"
	assert_mix p.folded
}

@test "--show-interpreter puts each Python function under the eval loop that runs it" {
	conda_python python3.13
	"$FLAMETAP" record --show-interpreter --no-inline -o p.folded -- "$PYTHON" "$SCRIPTS/mix.py" 0.4
	assert_share_at_least p.folded  ";work;.*builtin_sorted;.*;_PyEval_EvalFrameDefault;weigh" 95 ';weigh(;|$)'
}

@test "a frame has its file and first line, and with --lines the line that is running" {
	local python first
	first=$(grep -n 'def weigh' "$SCRIPTS/mix.py" | cut -d: -f1)
	conda_python python3.14t
	for python in /usr/bin/python3 "$PYTHON" "$CONDA"/python3.{8,10}/bin/python3; do
		"$FLAMETAP" record --lines -o p.json -- "$python" "$SCRIPTS/mix.py" 0.3
		run jq -r '.shared.frames[] | select(.name == "weigh") | "\(.kind) \(.file):\(.line)"' p.json
		assert_contains "$output" "interpreted $SCRIPTS/mix.py:$((first + 2))"
	done
	"$FLAMETAP" record -o p.json -- /usr/bin/python3 "$SCRIPTS/mix.py" 0.3
	assert_equal "$(jq -r '.shared.frames[] | select(.name == "weigh") | .line' p.json)" "$first"
}

@test "code that is freed, and other code at its address, each have their own name" {
	local python
	conda_python python3.13
	for python in /usr/bin/python3 "$PYTHON"; do
		"$FLAMETAP" record -o p.folded -- "$python" "$SCRIPTS/churn.py" 0.3
		assert_share p.folded ';call_hot;hot_[01](;|$)' 50 ';(hot_|cold)[01](;|$)'
		assert_share p.folded ';(hot_|cold)0(;|$)' 50 ';(hot_|cold)[01](;|$)'
		refute_samples p.folded 'call_hot;cold|call_cold;hot'
	done
}

@test "deep recursion is whole or marked, and odd names and frames are right" {
	conda_python python3.13
	"$FLAMETAP" record -o p.folded -- "$PYTHON" "$SCRIPTS/shapes.py" 0.06
	assert_equal "$(grep -m 1 '<module>;descend;.*;spin' p.folded | grep -o ';descend' | wc -l)" 500
	assert_samples p.folded '\[truncated\].*;descend;descend;spin' 20
	assert_samples p.folded ';<module>;construct;Thing\.__init__;spin' 20
	assert_samples p.folded ';<module>;größe_名;spin' 20
}

@test "a thread that is in two interpreters has the functions of both" {
	conda_python python3.14
	"$FLAMETAP" record -o p.folded -- "$PYTHON" "$SCRIPTS/subinterpreter.py" 0.25
	assert_share_at_least p.folded ';<module>;outer;Interpreter\.exec;(.*;)?<module>;inner' 95 ';inner(;|$)'
}

@test "the trampolines of -X perf add no frames and break no stack" {
	for run in 3.12:auto 3.12:copy 3.14:auto; do
		conda_python "python${run%:*}"
		# shellcheck disable=SC2016
		"$FLAMETAP" record --unwind "${run#*:}" -o p.folded -- \
			sh -c '"$0" -X perf "$1" 0.5 & wait && rm /tmp/perf-$!.map' "$PYTHON" "$SCRIPTS/mix.py"
		assert_mix p.folded
		refute_samples p.folded 'parse;Request|produce;produce|\[incomplete\]'
	done
}

@test "without address randomisation, one Python's layout is not used for another" {
	conda_python python3.13
	local -a alike=(setarch -R env -i PYTHONDONTWRITEBYTECODE=1)
	ln -s /usr/bin/python3 one
	ln -s "$PYTHON" two
	# shellcheck disable=SC2016
	"$FLAMETAP" record -o p.folded -- sh -c '"$@" ./one "$0" 0.3 & "$@" ./two "$0" 0.3 && wait' "$SCRIPTS/mix.py" "${alike[@]}"
	for name in one two; do
		grep "^$name;" p.folded >"$name.folded"
		assert_mix "$name.folded"
	done
}

@test "an unknown version gives native stacks and one note" {
	local at
	conda_python python3.15
	cp "$PYTHON" python3
	at=$(readelf -SW python3 | sed -n 's/.* \.PyRuntime *PROGBITS *[^ ]* \([^ ]*\).*/\1/p')
	# The minor version in _Py_DebugOffsets. The interpreter does not read it.
	printf '\x63' | dd of=python3 bs=1 seek=$((16#$at + 10)) conv=notrunc status=none
	export PYTHONHOME=$CONDA/python3.15
	# shellcheck disable=SC2016
	run -0 "$FLAMETAP" record -o p.folded -- sh -c '"$0" "$1" 0.1 && "$0" "$1" 0.1' ./python3 "$SCRIPTS/mix.py"
	assert_equal "$(grep -c 'Python 3\.99' <<<"$output")" 1
	assert_samples p.folded ';_PyEval_EvalFrameDefault' 50
	refute_samples p.folded ';(handle|<module>)(;|$)'
}

@test "threads that slept before the recording have their functions in wall mode and in dump" {
	start /usr/bin/python3 "$SCRIPTS/stuck.py" 60 >out
	eventually grep -q stuck out
	"$FLAMETAP" record -p "$PID" --mode wall -d 300ms -o p.folded
	assert_samples p.folded ';<module>;main;nap;.*clock_nanosleep'
	assert_samples p.folded ';Thread\.run;want_lock;.*futex'
	run -0 "$FLAMETAP" dump -p "$PID"
	assert_matches "$output" 'nap.*stuck\.py'
	assert_matches "$output" 'want_lock.*stuck\.py'
}

@test "the sleeping threads of a whole machine have their functions, a thousand in one process too" {
	# shellcheck disable=SC2016
	isolated sh -c 'mkfifo out; /usr/bin/python3 "$1" 60 1000 >out &
		read -r _ <out && "$0" record -a --mode off-cpu -d 300ms -o p.folded -o p.json' "$FLAMETAP" "$SCRIPTS/stuck.py"
	assert_equal "$(jq -r '.profiles[].name' p.json | grep -o 'Thread-[0-9]* (want_lock)' | sort -u | wc -l)" 1000
	assert_samples p.folded ';<module>;main;nap;.*clock_nanosleep'
	assert_share_at_least p.folded ';Thread\.run;want_lock;' 100 '^python3;.*start_thread'
}

@test "a command's first wait has its functions" {
	"$FLAMETAP" record --mode off-cpu -o p.folded -- "$WORKLOADS/python-shared" "$SCRIPTS/stuck.py" 0.2
	assert_samples p.folded ';<module>;main;nap;.*clock_nanosleep'
}

check_beside_py_spy() {
	local name
	needs "$CONDA/py-spy/bin/py-spy"
	# It may report a failure when it finds that the command has ended.
	"$CONDA/py-spy/bin/py-spy" record --gil --function --nonblocking --rate 250 --format raw -o theirs.folded -- \
		"$1" "$SCRIPTS/mix.py" 1 || [[ -s theirs.folded ]]
	"$FLAMETAP" record -o ours.folded -- "$1" "$SCRIPTS/mix.py" 1
	# py-spy samples by the wall clock, so compare within one thread and among functions that hold the GIL.
	for name in produce fetch weigh; do
		assert_share theirs.folded ";$name " \
			"$((100 * $(samples ours.folded ";$name(;|$)") / $(samples ours.folded ';work;')))" ';work '
	done
}

@test "shares agree with py-spy's" {
	conda_python python3.8
	check_beside_py_spy /usr/bin/python3
	check_beside_py_spy "$PYTHON"
}

@test "the table of layouts is what each version's headers say" {
	local python table
	table=$(tr -d ' \t\n' <"$ROOT/userspace/runtimes/python/layouts.def")
	for python in /usr/bin/python3 "$CONDA"/python3.{8,10,12,13,14,15}/bin/python3; do
		needs "$python"
		run -0 "$ROOT/scripts/python-layout" "$python"
		assert_contains "$table" "$(tr -d ' \t\n' <<<"$output")"
	done
}

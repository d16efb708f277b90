#!/usr/bin/env bats
# --mode off-cpu and wall, and dump. Folded counts are nanoseconds here.
# Runs alone: it compares sums with elapsed time.

load helpers

WAITS=$WORKLOADS/measures/waits

setup() {
	common_setup
	needs_bpf
}

# seconds FOLDED REGEX
seconds() {
	awk "BEGIN { print $(samples "$1" "$2") / 1e9 }"
}

line_of() {
	grep -n "/\* $1 \*/" "$ROOT/tests/workloads/measures/waits.c" | cut -d: -f1
}

# A thread whose virtual CPU is taken away is neither sampled nor switched out.
stolen_seconds() {
	awk '$1 == "cpu" { print $9 / 100 }' /proc/stat
}

# On a busy machine the thread also waits for a CPU. That is real time, but is no part of the 70 and the 30.
assert_duty() {
	local asleep computing stolen
	stolen=$(stolen_seconds)
	"$FLAMETAP" record --mode wall -F 4999 -o p.folded -- "$WAITS" "$1" 1.5 >elapsed 2>log
	asleep=$(samples p.folded ';main;duty;nap;.*\[waiting: blocked\]$')
	computing=$(($(samples p.folded ';main;duty;compute') - $(samples p.folded ';main;duty;compute.*\[waiting: ')))
	assert_between "$((100 * asleep / (asleep + computing)))" 67 73
	assert_between "$(seconds p.folded ';main;duty')" \
		"$(awk "BEGIN { print ($(<elapsed) - $(stolen_seconds) + $stolen) * 0.95 }")" \
		"$(awk "BEGIN { print $(<elapsed) * 1.05 }")"
}

start_deadlock() {
	start "$WAITS" deadlock
	eventually is_deadlocked
}

# The main thread and the two that hold a lock each.
is_deadlocked() {
	(($(cat "/proc/$PID"/task/*/syscall | grep -c '^202 0x[0-9a-f]* 0x80 0x2 ') == 2))
}

switches() {
	grep ctxt_switches "/proc/$1/task/$2/status"
}

@test "wall time shows 70% asleep and 30% computing, and sums to the elapsed time" {
	assert_duty duty
}

@test "wall time holds for a thread that moves between CPUs" {
	assert_duty roam
}

@test "off-cpu leaves out running time, and tells an uninterruptible wait from a blocked one" {
	"$FLAMETAP" record --mode off-cpu -o p.folded -o p.json -- "$WAITS" vfork 0.3 2>log
	assert_equal "$(samples p.folded '\[waiting: [a-z]+\]$')" "$(samples p.folded)"
	assert_between "$(seconds p.folded 'wait_for_vfork;.*\[waiting: uninterruptible\]$')" 0.3 5
	assert_between "$(seconds p.folded 'nap_in_child;nap;.*\[waiting: blocked\]$')" 0.29 5
	refute_samples p.folded 'bpf_|trace_sched_switch'
}

@test "two threads on one CPU are each runnable while the other runs" {
	local cpu
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	"$FLAMETAP" record --mode off-cpu -o p.folded -- \
		taskset -c "$cpu" sh -c "'$WORKLOADS/split' 0.3 & '$WORKLOADS/split' 0.3; wait" 2>log
	assert_between "$(seconds p.folded '^split;.*\[waiting: runnable\]$')" 0.4 600
	assert_between "$(seconds p.folded '^split;.*\[waiting: blocked\]$')" 0 0.05
}

@test "--min-wait drops the short waits and reports their sum" {
	# Twenty naps of 14 ms, and then one of 400 ms.
	"$FLAMETAP" record --mode off-cpu --min-wait 350ms -o p.folded -o p.json -- \
		sh -c "'$WAITS' duty 0.4; exec sleep 0.4" >/dev/null 2>log
	refute_samples p.folded ';nap;.*blocked'
	assert_between "$(seconds p.folded '^sleep;.*blocked')" 0.39 5
	assert_matches "$(info p.json '.notes[]')" 'dropped ([2-9][0-9]|[0-9,]{3,}) waits shorter than 350 ms, together ([2-9][0-9][0-9] ms|[0-9.]+ s)'
}

@test "a mutex convoy points at the line that takes the lock" {
	"$FLAMETAP" record --mode off-cpu --lines -o p.folded -- "$WAITS" convoy 40 2>log
	assert_share_at_least p.folded "queue_up[^;]*waits.c:$(line_of convoy)\)?;[^;]*mutex_lock.*blocked" 99 'queue_up.*blocked'
	assert_between "$(seconds p.folded 'queue_up.*blocked')" 0.2 600
}

@test "threads that are deadlocked throughout appear for the whole length, and are not woken" {
	local stuck before
	start_deadlock
	stuck=$(grep -l '^202 0x[0-9a-f]* 0x80 0x2 ' "/proc/$PID"/task/*/syscall | head -n 1 | cut -d/ -f5)
	before=$(switches "$PID" "$stuck")
	# Longer than the two seconds between collections, so the waits cross windows.
	"$FLAMETAP" record -p "$PID" -d 2.3 --mode wall --lines -o p.folded 2>log
	assert_near "$(seconds p.folded "start_thread[^;]*;a_then_b[^;]*:$(line_of 'wants b')\)?;.*futex.*blocked")" 2.3 1
	assert_near "$(seconds p.folded "start_thread[^;]*;b_then_a[^;]*:$(line_of 'wants a')\)?;.*futex.*blocked")" 2.3 1
	refute_samples p.folded 'incomplete|lost'
	assert_equal "$(switches "$PID" "$stuck")" "$before"
}

@test "each interval of --every gets its own part of a long wait" {
	start sleep 100
	eventually has_name "$PID" sleep
	"$FLAMETAP" record -p "$PID" -d 1 --every 250ms --mode off-cpu -o '%H%M%S.folded' 2>log
	cat ./*.folded >all
	assert_between "$(find . -name '*.folded' | wc -l)" 2 5
	assert_near "$(seconds all 'nanosleep.*blocked')" 1 1
	refute_samples all 'incomplete|lost'
}

@test "dump prints sleeping and running threads with their lines" {
	start_deadlock
	run -0 --separate-stderr "$FLAMETAP" dump -p "$PID"
	assert_equal "$(grep -c '^Process' <<<"$output")" 4
	assert_equal "$(grep -c ': blocked$' <<<"$output")" 3
	assert_matches "$output" "a_then_b at [^ ]*waits.c:$(line_of 'wants b')"
	assert_matches "$output" "b_then_a at [^ ]*waits.c:$(line_of 'wants a')"
	assert_matches "$output" $': (running|runnable)\n(    [^\n]*\n)*    compute at [^\n]*\n    keep_busy at'
	assert_matches "$output" 'futex[a-z_]* in \[kernel\]'
	refute_contains "$output" incomplete
}

@test "a sleep is one wait, though the thread is runnable after it" {
	"$FLAMETAP" record --mode off-cpu --metric waits -o waits.folded -o p.json -- "$WORKLOADS/measures/events" 2>log
	assert_samples waits.folded ';take_naps;.*;do_nanosleep;' 50 50
	"$FLAMETAP" convert p.json --metric time -o time.folded 2>log
	assert_samples time.folded ';take_naps;.*;do_nanosleep;.*\[waiting: runnable\]$'
}

@test "the summary has one row for a function's waits, from however many of its calls" {
	printf '#include <unistd.h>\nint main(void) { usleep(20000); usleep(30000); return 0; }\n' >twice.c
	gcc -g -o twice twice.c
	"$FLAMETAP" record --mode off-cpu -o p.json -- ./twice 2>log
	assert_equal "$(grep -c ' blocked .* main ' log)" 1
	assert_matches "$(grep ' blocked .* main ' log)" 's +2 '
}

@test "--wakers gives the whole of a wait for a lock to the code that let go of it, and a sleep to an interrupt" {
	# Longer than the two seconds between collections.
	"$FLAMETAP" record --mode wall --wakers -o p.folded -o p.json -o p.svg -o p.html -- "$WAITS" handoff 2.2 2>log
	local woken=';want_lock;.*;\[woken by holder\];([^;]*_\[w\];)*hold_lock_\[w\];.*;try_to_wake_up_\[w\];\[waiting: blocked\]$'
	assert_between "$(seconds p.folded "$woken")" 2.1 10
	assert_between "$(seconds p.folded ';nap;.*;\[woken by an interrupt\];.*hrtimer_wakeup_\[w\]')" 2.1 10
	# A sample on the CPU may well land in a tracepoint's program. No wait or waker may end in ours.
	refute_samples p.folded 'interrupt\];.*(do_idle|main_)|bpf_.*\[waiting|woken by.*runnable'
	grep -q 'woken by holder' p.svg
	grep -q 'woken by holder' p.html
	assert_matches "$(<log)" 'Who waited for whom.* waiter +want_lock +holder +hold_lock '
	local file
	for file in p.json p.folded; do
		"$FLAMETAP" report "$file" -n 0 --format json >report.json
		assert_equal "$(jq '[.wakers[] | select(.waker == "holder") | .total] | add > 2.1' report.json)" true
		# The waker's functions did not wait for the lock.
		assert_near "$(jq '.functions[] | select(.name == "hold_lock") | .total' report.json)" \
			"$(jq '.functions[] | select(.name == "nap") | .total' report.json)" 10
	done
	"$FLAMETAP" convert p.json --focus hold_lock -o focus.folded 2>log
	refute_samples focus.folded 'mutex_unlock.*blocked'
}

@test "a waker that is no target gives its name and its kernel stack, and neither its own nor its title" {
	mkfifo pipe
	cp /bin/sh outsider
	start sh -c 'exec head -c 1 <>pipe' >/dev/null
	eventually has_name "$PID" head
	start_recording -p "$PID" --mode off-cpu --wakers --titles -o p.folded
	./outsider -c 'echo >pipe'
	finish_recording
	assert_samples p.folded '^head -c 1;.*pipe_read;.*;\[woken by outsider\];(entry_SYSCALL|el0t)[^;]*;.*pipe_write_\[w\];'
	assert_refused "--wakers goes with" "$FLAMETAP" record --wakers -o p.folded -- true
}

@test "the cost of timing waits is estimated, and its samples are not the scheduler's" {
	local cpu marked estimate
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	"$FLAMETAP" record --mode wall -F 4999 -o p.folded -o p.json -- taskset -c "$cpu" "$WAITS" ping-pong 100000 >/dev/null 2>log
	marked=$(seconds p.folded '\[probe overhead\]$')
	estimate=$(info p.json '.notes[]' | awk '/^Timing the waits/ { print $7 / ($8 == "ms" ? 1000 : 1) }')
	assert_between "$marked" "$(awk "BEGIN { print $estimate * 0.6 }")" "$(awk "BEGIN { print $estimate * 1.05 }")"
	assert_samples p.folded ';ping_pong;.*;__schedule;\[probe overhead\]$'
}

@test "waits that find the map of threads full are counted as lost" {
	FLAMETAP_TEST_LIMITS=waits=1 "$FLAMETAP" record --mode off-cpu --metric samples -o p.folded -o p.json -- \
		"$WAITS" convoy 10 2>log
	assert_samples p.folded '\[lost: too many waiting threads\]'
	assert_accounted p.json p.folded
}

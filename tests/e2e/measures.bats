#!/usr/bin/env bats
# --count-calls, --allocs and -e. The expected figures are those in the workloads' first lines.
# shellcheck disable=SC2154

load helpers

MEASURES=$WORKLOADS/measures

setup() {
	common_setup
	needs_bpf
}

assert_exactly() {
	assert_samples "$1" "$2" "$3" "$3"
}

@test "calls in the executable are exact on each path, through recursion, threads and forks" {
	"$FLAMETAP" record --count-calls 'fib*,calls:step' --count-calls take:arg2:int --metric calls -o p.folded -o p.json -- \
		"$MEASURES/calls" all 2>log
	assert_exactly p.folded ';fibonacci$' 1973
	assert_exactly p.folded ';main;fibonacci;fibonacci$' 2
	assert_exactly p.folded ';in_thread;steps;step$' 4000
	assert_exactly p.folded ';main;in_fork;steps;step$' 1500
	assert_exactly p.folded ';main;steps;step$' 7
	assert_exactly p.folded ';main;take$' 200
	assert_equal "$(info p.json '.lower_bounds // [] | length')" 0
	assert_contains "$(info p.json '.notes[]')" "cost the target an estimated"
	# -50 to 149: 51 are 0 or less, and then 1, 2 to 3, 4 to 7 and so on.
	assert_equal "$(info p.json '.distributions[] | [.frame.name, .count, .sum, .sum_of_squares, .buckets] | tojson')" \
		"[\"take\",200,$(seq -50 149 | jq -s add),$(seq -50 149 | jq -s 'map(. * .) | add'),[51,1,2,4,8,16,32,64,22]]"
}

@test "a function that starts right after a probed byte keeps its own calls" {
	local option
	for option in --unwind=auto --unwind=copy --user-only; do
		"$FLAMETAP" record "$option" --count-calls tiny,many --metric calls -o p.folded -- "$MEASURES/adjacent" 2>log
		assert_exactly p.folded ';tiny$' 10000
		assert_exactly p.folded ';many$' 2
	done
	# So many copies can fill the ring, so only a walk in the kernel is sure to be whole.
	assert_exactly p.folded ';main;many$' 2
}

@test "calls in a library are exact in the process itself, and a lower bound once it forks" {
	"$FLAMETAP" record --count-calls libc.so:getppid --metric calls -o p.folded -o p.json -- "$MEASURES/calls" all 2>log
	assert_exactly p.folded ';main;getppid$' 11
	assert_samples p.folded 'getppid$' 11 14
	assert_equal "$(info p.json '.lower_bounds[]')" calls
}

@test "a pattern whose file is never loaded is named in a note" {
	"$FLAMETAP" record --count-calls step,libabsent.so:step -o p.json -- "$MEASURES/calls" tight 10 2>log
	assert_equal "$(info p.json '.notes[] | select(contains("matched nothing")) | split(" ")[1]')" libabsent.so:step
}

@test "a program that a wrapper starts is probed when it is named" {
	"$FLAMETAP" record --count-calls split:ten --metric calls -o p.folded -o p.json -- sh -c "'$WORKLOADS/split' 0.8; :" 2>log
	assert_samples p.folded ';main;run;ten$' 1 19
	assert_equal "$(info p.json '.lower_bounds[]')" calls
}

@test "another process that runs the same program is not counted" {
	start "$MEASURES/calls" tight 100000000000
	"$FLAMETAP" record --count-calls step --metric calls -o p.folded -- "$MEASURES/calls" tight 1234 2>log
	assert_exactly p.folded '' 1234
	kill -0 "$PID"
}

@test "a running process is probed by -p, and its code is as before afterwards" {
	local address
	start "$MEASURES/calls" tight 100000000000
	eventually has_name "$PID" calls
	"$FLAMETAP" record -p "$PID" -d 600ms -F 999 --count-calls step -o p.folded 2>log
	assert_share_at_least p.folded '\[probe overhead\]$' 90 ';step(;|$)'
	address=$((0x$(head -n 1 "/proc/$PID/maps" | cut -d- -f1) + 0x$(nm "$MEASURES/calls" | awk '$3 == "step" { print $1 }')))
	cmp -n 16 -i "$address:0x$(nm "$MEASURES/calls" | awk '$3 == "step" { print $1 }')" "/proc/$PID/mem" "$MEASURES/calls"
}

@test "calls stay exact when the ring has no room for their stacks" {
	FLAMETAP_TEST_LIMITS=ring=4096,counts=1 "$FLAMETAP" record --count-calls fibonacci,step --metric calls -o p.folded -- \
		"$MEASURES/calls" all 2>log
	assert_exactly p.folded ';fibonacci$' 1973
	assert_exactly p.folded ';step$' 5507
}

@test "a pattern that matches nothing, or too much, is refused before the command runs" {
	assert_refused "matches no function" "$FLAMETAP" record --count-calls no_such_thing -o p.folded -- touch ran
	assert_refused "the limit is 64" "$FLAMETAP" record --count-calls '*' -o p.folded -- touch ran
	assert_refused "arg1 to arg6" "$FLAMETAP" record --count-calls malloc:arg7 -o p.folded -- touch ran
	assert_refused "with -p or a command" "$FLAMETAP" record --allocs --cgroup /none -o p.folded
	[[ ! -e ran && ! -e p.folded ]]
}

@test "2 GB of mixed sizes are within 5% for each way of allocating, and none is counted twice" {
	local way bytes
	"$FLAMETAP" record --allocs --metric bytes -o bytes.folded -o p.json -- "$MEASURES/allocs" >truth 2>log
	assert_between "$(awk '{ sum += $2 } END { print sum }' truth)" 2e9 3e9
	"$FLAMETAP" convert p.json --metric allocations -o counts.folded 2>>log
	while read -r way bytes _; do
		assert_near "$(samples bytes.folded ";main;$way;")" "$bytes" 5
	done <truth
	# Small sizes are seldom sampled, so only the count of equal ones is tight.
	assert_near "$(samples counts.folded ';by_small_steps;')" "$(awk '/small_steps/ { print $3 }' truth)" 5
}

@test "a C++ program that throws gives the same result under every option" {
	"$FLAMETAP" record --mode wall --allocs --count-calls 'pit::descend:arg1,__cxa_throw' --metric calls -o p.folded -- \
		"$MEASURES/throws" >with 2>log
	assert_equal "$(cat with)" "$("$MEASURES/throws")"
	assert_exactly p.folded ';pit::descend$' 6000
	assert_exactly p.folded ';__cxa_throw$' 2000
}

@test "a Go program whose stacks grow gives the same result under every option, and exact counts" {
	"$FLAMETAP" record --mode wall --allocs --count-calls main.descend:arg1 --metric calls -o p.folded -o p.json -- \
		"$MEASURES/goroutines" >with 2>log
	assert_equal "$(cat with)" "$("$MEASURES/goroutines")"
	assert_exactly p.folded ';main.descend$' 8008
	assert_equal "$(info p.json '.distributions[].sum')" "$((8 * 1000 * 1001 / 2))"
}

@test "the page faults of a JVM's start-up have whole stacks" {
	needs java
	"$FLAMETAP" record -e page-faults -o p.folded -- java -version 2>log
	assert_share_at_least p.folded '^[^;]+;([^[]|\[[^i])' 99.9
}

@test "page faults are counted exactly, or one in --period" {
	"$FLAMETAP" record -e page-faults -o p.folded -- "$MEASURES/events" 2>log
	assert_samples p.folded ';main;touch_pages$' 3000 3001
	"$FLAMETAP" record -e page-faults --period 10 -o p.folded -o p.json -- "$MEASURES/events" 2>log
	assert_between "$(info p.json .taken)" 250 400
	assert_near "$(samples p.folded ';touch_pages$')" 3000 3
	assert_near "$(jq '[.profiles[].weights[]] | add' p.json)" 3100 10
}

@test "context switches and migrations are put where they happen" {
	"$FLAMETAP" record -e context-switches -o p.folded -- "$MEASURES/events" 2>log
	assert_samples p.folded ';main;take_naps;' 50 200
	(($(nproc) > 1)) || return 0
	"$FLAMETAP" record -e cpu-migrations -o p.folded -- "$MEASURES/waits" roam 0.1 >/dev/null 2>log
	assert_samples p.folded ';move_to_next_cpu;' 18 40
}

@test "a tracepoint's hits are counted exactly, in the target alone, by either sampler" {
	local basic
	start sh -c 'while sleep 0.01; do :; done'
	for basic in 0 1; do
		FLAMETAP_TEST_LIMITS=basic=$basic "$FLAMETAP" record -e syscalls:sys_enter_clock_nanosleep \
			-o p.folded -o p.svg -o p.html -- "$MEASURES/events" 2>log
		assert_exactly p.folded '' 50
		assert_exactly p.folded '^events;_start;.*;main;take_naps;' 50
	done
	grep -q 'syscalls:sys_enter_clock_nanosleep' p.svg
	grep -q 'syscalls:sys_enter_clock_nanosleep' p.html
	"$FLAMETAP" record -e timer:hrtimer_start --period 5 -o p.folded -- "$MEASURES/events" 2>log
	assert_samples p.folded ';take_naps;.*;do_nanosleep;' 35 65
	refute_samples p.folded 'perf_trace|bpf_'
}

@test "perf still sees a tracepoint that flametap samples" {
	needs perf
	start sleep 100
	start_recording -p "$PID" -e syscalls:sys_enter_clock_nanosleep -o p.folded
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing
		perf stat -x, -o counted -e syscalls:sys_enter_clock_nanosleep "$0"' "$MEASURES/events"
	finish_recording INT
	assert_equal "$(grep nanosleep counted | cut -d, -f1)" 50
}

@test "an unknown tracepoint is refused with those that are near" {
	assert_refused "did you mean 'syscalls:sys_enter_fsync'" "$FLAMETAP" record -e syscalls:sys_enter_fsyncc -o p.folded -- true
	assert_refused "did you mean 'sched:sched_waking'" "$FLAMETAP" record -e kernel:sched_waking -o p.folded -- true
	assert_refused "no tracepoint" "$FLAMETAP" record -e ../events/sched:sched_waking -o p.folded -- true
	assert_refused "--period" "$FLAMETAP" record -e sched:sched_waking -F 99 -o p.folded -- true
}

@test "hardware events work where there is a PMU, and are explained where there is none" {
	if compgen -G '/sys/bus/event_source/devices/cpu*' >/dev/null; then
		"$FLAMETAP" record -e cycles -o p.folded -- "$WORKLOADS/split" 0.3 2>log
		assert_samples p.folded ';sixty'
	else
		assert_refused "no PMU" "$FLAMETAP" record -e cycles -o p.folded -- true
		assert_contains "$stderr" page-faults
	fi
	assert_refused "unknown event" "$FLAMETAP" record -e bogus -o p.folded -- true
}

@test "--children counts library calls in a descendant that was already running" {
	# shellcheck disable=SC2016
	start sh -c '"$@"; true' sh bash -c 'echo $$ >child; kill -STOP $$; for _ in {1..100}; do kill -0 $$; done'
	eventually test -s child
	eventually grep -q '^State:.T' "/proc/$(<child)/status"
	start_recording -p "$PID" --children --count-calls libc.so.6:kill --metric calls -o p.folded
	kill -CONT "$(<child)"
	finish_recording
	assert_equal "$(samples p.folded '^bash;.*;kill$')" 100
}

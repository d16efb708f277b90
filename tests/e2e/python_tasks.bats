#!/usr/bin/env bats
# dump --tasks on asyncio. The expected chains are those that the program itself prints.
# shellcheck disable=SC2154

load helpers

export PYTHONDONTWRITEBYTECODE=1 PYTHONUTF8=1

setup() {
	common_setup
	needs_bpf
}

start_parked() {
	start "$1" "$ROOT/tests/workloads/runtimes/parked.py" >account
	eventually grep -qx ready account
}

# Prints the tasks of a dump as parked.py does.
chains() {
	awk -v RS= -F'\n' '$1 ~ /asyncio task/ {
		chain = ""
		for (i = 3; i <= NF; i++) {
			count = split($i, words, /[ :]+/)
			sub(/.*\./, "", words[2])
			chain = chain " " words[2] ":" words[count]
		}
		for (i = split(substr($2, 3), names, ", "); i; i--)
			print names[i] chain
	}' "$1" | sort
}

check_tasks() {
	start_parked "${1:-$RUNTIME_HOME/bin/python3}"
	"$FLAMETAP" dump -p "$PID" --tasks >listing 2>log
	assert_equal "$(chains listing)" "$(grep -vx ready account | sort)"
	assert_matches "$(<listing)" $' 5 asyncio tasks: awaiting Future\n  Task-7, Task-8, Task-9, pure, subclass é\n'
	assert_contains "$(<listing)" '1 asyncio task: awaiting _GatheringFuture'
	assert_contains "$(<listing)" '1 asyncio task: runnable'
	assert_contains "$(<log)" 'has 1 more asyncio task, running'
	stop "$PID"
}

@test "each suspended task has its chain of awaits, and equal ones are together, in Debian's Python" {
	check_tasks /usr/bin/python3
}

@test "the same holds in the other versions" {
	each_version python check_tasks
}

@test "a wall profile of asyncio, and a dump without --tasks, say what they lack" {
	start_parked /usr/bin/python3
	"$FLAMETAP" record -p "$PID" -d 100ms --mode wall -o p.svg -o p.html 2>log
	local file
	for file in log p.svg p.html; do
		grep -q 'Parked asyncio tasks are on no thread' "$file"
	done
	"$FLAMETAP" dump -p "$PID" >listing 2>log
	assert_contains "$(<log)" 'dump --tasks'
	"$FLAMETAP" record --mode wall -o p.json -- /usr/bin/python3 -c 'import time; time.sleep(0.05)' 2>log
	refute_contains "$(<log)" Parked
}

@test "--tasks says so if there are none, or no runtime that has any" {
	start /usr/bin/python3 -c 'import time; print("ready", flush=True); time.sleep(100)' >account
	eventually grep -qx ready account
	run -0 --separate-stderr "$FLAMETAP" dump -p "$PID" --tasks
	assert_equal "$stderr" 'flametap: no task is parked'
	start sleep 100
	eventually has_name "$PID" sleep
	run -0 --separate-stderr "$FLAMETAP" dump -p "$PID" --tasks
	assert_contains "$stderr" 'finds no Go'
	assert_refused "-o goes with --tasks" "$FLAMETAP" dump -p "$PID" -o p.svg
}

#!/usr/bin/env bats
# dump --tasks on Go. The expected stacks are those that the program's own runtime prints.

load helpers

PARKED=$WORKLOADS/runtimes/parked

setup() {
	common_setup
	needs_bpf
}

start_parked() {
	start "$@" >account
	eventually grep -qx ready account
}

# These print "ID REASON FUNCTION:LINE..." for each goroutine that main started, with its frames in package main.
from_account() {
	awk -v RS= -F'\n' '/created by main\./ {
		split($1, head, /^goroutine | \[|\]/)
		line = head[2] " " head[3]
		for (i = 2; $i !~ /^created by/; i += 2) {
			split($(i + 1), place, /[: ]/)
			if (sub(/\(.*/, "", $i) && $i ~ /^main\.[a-z]+$/)
				line = line " " $i ":" place[2]
		}
		print line
	}' account | sort
}

from_dump() {
	awk -v RS= -F'\n' '$1 ~ / goroutines?: / && /main\./ && !/main\.main at/ {
		sub(/.* goroutines?: /, "", $1)
		line = $1
		for (i = 3; i <= NF; i++) {
			count = split($i, words, /[ :]+/)
			if (words[2] ~ /^main\.[a-z]+$/)
				line = line " " words[2] ":" words[count]
		}
		for (i = split(substr($2, 3), ids, ", "); i; i--)
			print ids[i], line
	}' listing | sort
}

check_goroutines() {
	start_parked "$1"
	"$FLAMETAP" dump -p "$PID" --tasks -o p.folded -o p.svg -o p.html >listing 2>log
	assert_equal "$(from_account | wc -l)" 10
	assert_equal "$(from_dump)" "$(from_account)"
	assert_matches "$(<listing)" ' 8 goroutines: (semacquire|sync.Mutex.Lock)'
	assert_contains "$(<listing)" 'main.receive (inlined)'
	assert_samples p.folded ';runtime.goexit;main.waiter;.*;runtime.gopark;\[waiting: [^;]*\]$' 8 8
	refute_samples p.folded 'incomplete'
	grep -q 'main.waiter' p.svg
	grep -q 'main.waiter' p.html
}

@test "each parked goroutine has its ID, reason and stack, in a stripped program" {
	check_goroutines "$PARKED"
}

@test "the same holds for the newest Go, in a position-independent program" {
	wants "$CONDA/go/bin/go"
	env -u GOROOT CGO_ENABLED=0 "$CONDA/go/bin/go" build -buildmode=pie -ldflags='-s -w' -o parked \
		"$ROOT/tests/workloads/runtimes/parked.go"
	check_goroutines ./parked
}

@test "goroutines that come and go never get a stack that is not theirs" {
	start_parked "$PARKED" busy
	for _ in 1 2 3; do
		"$FLAMETAP" dump -p "$PID" --tasks -o - --format folded 2>log
	done >p.folded
	assert_samples p.folded ';main.(left|right|churn)' 100
	refute_samples p.folded 'incomplete|main\.(left|right).*chanrecv|main\.churn;.*chansend|func[12];main.churn'
	assert_samples p.folded ';main.waiter;' 24 24
}

@test "a wall profile of Go says that it lacks parked goroutines" {
	start_parked "$PARKED"
	"$FLAMETAP" record -p "$PID" -d 100ms --mode wall -o p.json 2>log
	assert_contains "$(info p.json '.notes[]')" "Parked goroutines are on no thread, so their waits are not shown. 'flametap dump --tasks'"
}

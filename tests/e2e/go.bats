#!/usr/bin/env bats
# Layouts of Go's tables that no compiler at hand writes, made by moving the words of a real one.

load helpers
load symbols

# widen WORDS: a stripped copy of layers.go in which that many words follow `types` in the runtime's moduledata.
# Sets $LOOP to the addresses of main.outer.
widen() {
	local module offset start
	wants "$CONDA/go/bin/go"
	env -u GOROOT CGO_ENABLED=0 "$CONDA/go/bin/go" build -o original "$ROOT/tests/workloads/symbols/layers.go"
	module=$((0x$(address_of original runtime.firstmoduledata)))
	start=$((0x$(address_of original main.outer)))
	LOOP=$(seq "$start" $((start + 95)) | xargs printf '%x\n')
	strip -o widened original
	offset=$(readelf -lW widened | awk '$1 == "LOAD" && $7 == "RW" { print $2 " - " $3; exit }')
	offset=$((module + offset + 38 * 8))
	cp widened narrow
	{ head -c $((8 * $1)) /dev/zero && tail -c +$((offset + 1)) narrow | head -c 64; } |
		dd of=widened bs=1 seek="$offset" conv=notrunc status=none
}

@test "inlined frames are found in Go 1.27's moduledata, which has three more words" {
	widen 3
	assert_contains "$(names widened "$LOOP" 2>warnings)" 'main.outer;main.inner'
	assert_equal "$(<warnings)" ''
}

@test "a moduledata that is not known gives names, no wrong inlined frames, and a note" {
	widen 5
	assert_equal "$(names widened "$LOOP" 2>warnings | grep -v '^main.keep$' | uniq)" main.outer
	assert_contains "$(<warnings)" 'inlined functions are missing'
}

# No read of a target's memory or files keeps a recording from ending. What was not read is marked.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load helpers

setup() {
	common_setup
	needs_bpf
	needs jq
}

# Shows ./served on ./mnt, in a mount namespace that "${INSIDE[@]}" enters. `touch served/dead` makes it hang.
# The server is started first, so it is ended first, which lets go of all that waits for it.
mount_served() {
	[[ -w /dev/fuse ]] || unavailable "needs FUSE"
	mkdir served mnt
	cp "$WORKLOADS/split" served
	start unshare --mount "$WORKLOADS/dying_mount" served mnt
	eventually test -e "/proc/$PID/root$PWD/mnt/split"
	INSIDE=(nsenter --mount --target "$PID" env -C "$PWD")
}

# ends COMMAND...: it succeeds, and closes its output, long before this test would give up.
ends() {
	start bash -o pipefail -c '"$@" 2>&1 | cat >log; echo $? >status' bash "$@"
	eventually test -s status
	assert_equal "$(<status)" 0 || fail "$(<log)"
	rm status
}

@test "a program on a mount that answers has its names" {
	mount_served
	"$FLAMETAP" record -o p.folded -- "${INSIDE[@]}" mnt/split 0.3
	assert_split p.folded
}

@test "a program on a dead mount gets addresses and a note, and one beside it keeps its names" {
	local stuck
	mount_served
	cp served/split local
	start "${INSIDE[@]}" mnt/split 60
	stuck=$PID
	start "${INSIDE[@]}" ./local 60
	eventually has_name "$stuck" split
	sleep 0.2
	touch served/dead
	ends "$FLAMETAP" record -p "$stuck,$PID" -d 2 -F 499 -o p.folded -o p.json
	assert_accounted p.json p.folded
	assert_share_at_least p.folded ';\[split\+0x[0-9a-f]+\]' 95 '^split;'
	assert_share_at_least p.folded '^local;.*;main;run;' 95 '^local;'
	assert_contains "$(info p.json '.notes[]')" 'did not answer'
	ends "$FLAMETAP" dump -p "$stuck"
	assert_contains "$(<log)" '[split+0x'
}

@test "a mount that dies between the first sample and the naming, with the debug files on it" {
	mount_served
	objcopy --only-keep-debug served/split served/split.debug
	objcopy --strip-all --add-gnu-debuglink=served/split.debug served/split
	cp served/split local
	ends "${INSIDE[@]}" "$FLAMETAP" record --debug-dir mnt -o p.folded -o p.json -- \
		sh -c 'mnt/split 0.2; ./local 0.2; touch served/dead'
	assert_accounted p.json p.folded
	assert_samples p.folded '^split;.*;\[split\+0x' 100
	assert_samples p.folded '^local;.*;\[local\+0x' 100
	assert_contains "$(<log)" 'its file system does not answer'
}

@test "a page of a Python process that never arrives" {
	start /usr/bin/python3 "$ROOT/tests/workloads/runtimes/stuck_page.py" >out
	eventually grep -q ready out
	local python=$PID
	# The search for leaks would wait for the thread that is left behind.
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0
	ends "$FLAMETAP" record --lines -p "$python" -F 999 -d 1 -o p.folded -o p.json
	assert_accounted p.json p.folded
	assert_share_at_least p.folded ';work' 90
	ends "$FLAMETAP" dump -p "$python"
	assert_contains "$(<log)" work
}

@test "a page of a sleeping thread's stack that never arrives" {
	local target
	start "$WORKLOADS/stuck_stack" >out
	target=$PID
	eventually grep -q ready out
	ends "$FLAMETAP" record --mode wall -p "$target" -d 1 -o p.folded
	assert_samples p.folded ';main;rest;.*pause'
	assert_samples p.folded ';start_thread;rest;.*pause'
	ends "$FLAMETAP" dump -p "$target"
	assert_matches "$(<log)" 'rest.*main.*rest.*start_thread'
}

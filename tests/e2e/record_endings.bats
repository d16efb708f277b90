# A recording ends and is written, whatever stalls or runs out.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load helpers

setup() {
	common_setup
	needs_bpf
	needs jq
}

# stalled_pipe NAME: a full pipe that nobody reads.
stalled_pipe() {
	mkfifo "$1"
	start sh -c 'exec 4<>"$0"; dd if=/dev/zero of="$0" bs=4096 oflag=nonblock 2>/dev/null; touch "$0.full"; exec sleep 600' "$1"
	eventually test -e "$1.full"
}

# ends_with STATUS
ends_with() {
	local status=0
	eventually test ! -e "/proc/$RECORDER/exe"
	wait "$RECORDER" || status=$?
	assert_equal "$status" "$1"
}

@test "a full standard error holds up no file, and its reader gets every message later" {
	stalled_pipe errors
	start sh -c 'exec "$0" record --debug-dir absent -o p.folded -o p.json -- "$1" 0.3 2>errors' "$FLAMETAP" "$WORKLOADS/split"
	RECORDER=$PID
	eventually test -e p.json
	assert_split p.folded
	start sh -c 'exec cat errors >log'
	ends_with 0
	eventually grep -aq 'flametap itself used' log
	assert_matches "$(tr -d '\0' <log)" '^flametap: cannot look for debug files in absent.*Samples: .*wrote p.folded'
}

@test "files are written before a stalled pipe, and a signal then ends the program" {
	local stream
	for stream in '-o - >pipe' '-o pipe' '-o /dev/null 2>pipe'; do
		rm -f pipe* p.folded
		stalled_pipe pipe
		start sh -c "exec \"\$0\" record --format folded $stream -o p.folded -- \"\$1\" 0.2" "$FLAMETAP" "$WORKLOADS/split"
		RECORDER=$PID
		eventually test -e p.folded
		kill -TERM "$RECORDER"
		ends_with 2
		assert_split p.folded
	done
}

@test "when the only output stalls, a second signal saves the profile in the temporary folder" {
	mkdir rescue
	stalled_pipe pipe
	start "$WORKLOADS/split" 60
	TMPDIR=$PWD/rescue start_recording -p "$PID" -F 999 --format folded -o pipe
	sleep 0.5
	kill -INT "$RECORDER"
	eventually grep -q Samples: log
	sleep 0.3
	kill -INT "$RECORDER"
	ends_with 2
	"$FLAMETAP" convert rescue/* -o p.folded
	assert_samples p.folded ';run;sixty'
}

@test "under ulimit -f a file that is too large is an error, and the others are written" {
	needs_plain_build
	run -2 bash -c 'ulimit -f 12; "$0" record -o p.html -o p.folded -- "$1" 0.2' "$FLAMETAP" "$WORKLOADS/split"
	assert_contains "$output" 'cannot write p.html: File too large'
	assert_split p.folded
	run -2 bash -c 'ulimit -f 0; "$0" report p.folded >report' "$FLAMETAP"
	assert_contains "$output" 'File too large'
	# The command still gets the signal.
	run -153 bash -c 'ulimit -f 12; "$0" record -o p.folded -- sh -c "exec cat /dev/zero >large"' "$FLAMETAP"
}

@test "Ctrl-C on a pipeline from record to convert still makes the picture" {
	start "$WORKLOADS/split" 60
	start setsid bash -c 'trap : INT; "$0" record -p "$1" -F 999 -o - --format speedscope | "$0" convert - -o p.svg -o p.folded' \
		"$FLAMETAP" "$PID"
	RECORDER=$PID
	eventually pgrep -P "$RECORDER" -f '^[^ ]*flametap record' >recorder
	eventually is_sampling "$(<recorder)"
	sleep 0.5
	kill -INT -- "-$RECORDER"
	ends_with 0
	assert_samples p.folded ';run;sixty'
	grep -q sixty p.svg
}

@test "a second Ctrl-C ends a command that reads a pipe" {
	mkfifo pipe
	start sh -c 'exec 4<>pipe; exec "$0" report - <pipe 2>log' "$FLAMETAP"
	RECORDER=$PID
	eventually grep -q pipe_read "/proc/$RECORDER/wchan"
	kill -INT "$RECORDER"
	eventually grep -q 'reading on' log
	sleep 0.3
	kill -INT "$RECORDER"
	ends_with 130
}

@test "near --max-memory a large file gets addresses and a note, and the rest keep their names" {
	needs_plain_build
	# Half a million symbols, which take 24 MB to sort.
	seq 500000 | sed 's/.*/.data; v&:/' | as -o many.o
	gcc -iquote "$ROOT" -O2 -fuse-ld=lld -o large "$ROOT/tests/workloads/split.c" many.o
	/usr/bin/time -f %M -o peak "$FLAMETAP" record --max-memory 48M -o p.folded -o p.json -- \
		sh -c './large 0.2; "$0" 0.3' "$WORKLOADS/split"
	assert_between "$(<peak)" 1 $((48 * 1024))
	assert_split p.folded
	assert_share_at_least p.folded ';\[large\+0x[0-9a-f]+\]' 90 '^large;'
	assert_contains "$(info p.json '.notes[]')" 'Raise --max-memory'
	assert_refused '32M or more' "$FLAMETAP" record --max-memory 1M -o p.folded -- true
}

@test "when allocations begin to fail, on any thread, what was recorded is written" {
	needs_plain_build
	local thread
	start "$WORKLOADS/split" 60
	for thread in flametap flametap-drain; do
		rm -f p.* famine
		FAMINE_THREAD=$thread LD_PRELOAD=$WORKLOADS/famine.so start_recording -p "$PID" -F 999 -o p.folded -o p.json
		# The first collection is after two seconds.
		sleep 2.2
		eventually is_sampling "$RECORDER"
		touch famine
		ends_with 2
		assert_split p.folded
		assert_contains "$(info p.json '.notes[]')" memory
	done
}

@test "dump fails, and says why, when its target ends first" {
	# These span the time that the sampler takes to start.
	local seconds
	for seconds in 0.01 0.02 0.04 0.08 0.16 0.32; do
		start sleep "$seconds"
		run --separate-stderr "$FLAMETAP" dump -p "$PID"
		assert_matches "$status $output$stderr" '^(0 Process.*|2 flametap: .*)$'
	done
}

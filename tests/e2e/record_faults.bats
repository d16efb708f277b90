# In each of these the target is unharmed, every sample is accounted for, and the user gets a profile or a clear error.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load helpers

setup() {
	common_setup
	needs_bpf
	needs jq
}

# survives WORKLOAD...: records it and then a new process, whose profile must be true.
survives() {
	"$FLAMETAP" record -o p.folded -o p.json -- sh -c '"$@" && "$0" 0.3' "$WORKLOADS/split" "$@"
	assert_accounted p.json p.folded
	assert_split p.folded
}

# on_small_disk SCRIPT: runs it with 64 KiB mounted on ./disk, flametap as $0 and split as $1.
on_small_disk() {
	mkdir disk rescue
	TMPDIR=$PWD/rescue unshare --mount bash -c "mount -t tmpfs -o size=64k none disk || exit 99; $1" \
		"$FLAMETAP" "$WORKLOADS/split"
}

@test "a storm of 20,000 short processes" {
	survives "$WORKLOADS/crowd" processes 20000
	assert_samples p.folded '^crowd;.*;main;.*fork' 20
}

@test "5,000 threads" {
	survives "$WORKLOADS/crowd" threads 5000
	assert_share_at_least p.folded ';thread_main;crowd_work' 40 '^crowd;'
	assert_between "$(jq '.profiles | length' p.json)" 500 5010
}

@test "2,000 distinct binaries under a limit of 64 descriptors" {
	ulimit -n $((60 + 2 * $(nproc --all)))
	survives "$WORKLOADS/crowd" binaries 2000
	assert_share_at_least p.folded ';main;crowd_work' 40 '^copy'
	assert_between "$(grep ';crowd_work' p.folded | cut -d';' -f1 | sort -u | wc -l)" 1000 2000
}

@test "a full map or queue costs no sample" {
	for limit in counts=1 known=1 generations=1 spaces=1 tables=0 pending=0; do
		echo "with $limit"
		FLAMETAP_TEST_LIMITS=$limit "$FLAMETAP" record -o p.folded -o p.json -- \
			sh -c '"$0" 0.1 & "$0" 0.1 & "$0" 0.1; wait' "$WORKLOADS/split"
		assert_accounted p.json p.folded
		refute_samples p.folded '\[lost: '
		assert_split p.folded
	done
}

@test "samples of processes that there is no room to track are counted in a note" {
	FLAMETAP_TEST_LIMITS=generations=1 "$FLAMETAP" record -o p.json -- sh -c '"$0" 0.2 & "$0" 0.2; wait' "$WORKLOADS/split"
	assert_between "$(info p.json '.notes[] | capture("The stacks of (?<n>[0-9]+) samples").n')" 50 "$(info p.json .user_stacks)"
	"$FLAMETAP" record -o p.json -- "$WORKLOADS/split" 0.1
	refute_contains "$(info p.json .notes)" 'room to track'
}

@test "a full ring loses samples, and every format shows them with their cause" {
	FLAMETAP_TEST_LIMITS=ring=16384,counts=4 "$FLAMETAP" record --output=p.{folded,json,svg,pb.gz} -- \
		sh -c 'kill -STOP $PPID; "$0" 1000; kill -CONT $PPID; sleep 0.2; "$1" 0.3' "$WORKLOADS"/{paths,split} 2>log
	assert_accounted p.json p.folded
	assert_samples p.folded '\[lost: [^]]+\]$' 50
	assert_samples p.folded ';run;sixty' 50
	grep -qF '[lost: ' p.svg
	gzip -dc p.pb.gz | grep -acF '[lost: '
	assert_contains "$(cat log)" "$(info p.json '.lost[0].cause')"
}

@test "a full map of waits is accounted for" {
	FLAMETAP_TEST_LIMITS=waits=2 "$FLAMETAP" record --mode wall -o p.json -- "$WORKLOADS/crowd" threads 50
	jq -e '.flametap as $info | ($info.metrics | map(.name) | index("samples")) as $samples |
		$info.taken == ([$info.threads[].stacks[].values[$samples]] | add) and
		([$info.lost[].count] | add) > 0' p.json
}

@test "when side-band records are lost, a process that began meanwhile is still named" {
	FLAMETAP_TEST_LIMITS=sideband=4096 "$FLAMETAP" record -o p.folded -o p.json -- sh -c \
		'kill -STOP $PPID; "$0" processes 500; "$1" 1 & sleep 0.1; kill -CONT $PPID; wait' "$WORKLOADS"/{crowd,split}
	assert_accounted p.json p.folded
	assert_split p.folded
}

@test "stopped for ten seconds, flametap holds up no target and loses nothing" {
	start_held "$WORKLOADS/split" 0.5
	start_recording -p "$PID" -F 999 -o p.folded -o p.json
	kill -STOP "$RECORDER"
	kill -CONT "$PID"
	wait "$PID"
	sleep 10
	finish_recording CONT
	assert_accounted p.json p.folded
	assert_split p.folded
	assert_cpu_time "$(seconds_in p.json)" 0.5 999
}

@test "a mapped file that is cut short and rewritten while flametap reads it" {
	survives "$WORKLOADS/rewriter" "$WORKLOADS/layouts/libsplit.so" 60
	assert_samples p.folded '^rewriter;' 400
}

@test "a disk that fills keeps the older file, and the other outputs are written" {
	run -2 on_small_disk 'echo older >disk/p.svg
		"$0" record -o disk/p.svg -o p.folded -- sh -c "\"\$0\" 0.1; cat /dev/zero >disk/filler; true" "$1"
		status=$?; cp -r disk after; exit $status'
	assert_contains "$output" 'cannot write disk/p.svg: No space left'
	assert_equal "$(cat after/p.svg) $(find after rescue -type f | sort | xargs)" 'older after/filler after/p.svg'
	assert_samples p.folded ';run;sixty'
}

@test "when no output can be written, the profile is saved in the temporary folder" {
	run -2 on_small_disk '"$0" record -o disk/p.json -- sh -c "\"\$0\" 0.3; cat /dev/zero >disk/filler; true" "$1"'
	assert_contains "$output" "$(echo "$PWD"/rescue/*)"
	"$FLAMETAP" convert rescue/* -o p.folded
	assert_split p.folded
}

@test "a closed pipe is an error, and the other outputs are written" {
	run -2 bash -o pipefail -c '"$0" record -o - --format folded -o p.folded -- "$1" 0.2 | true' \
		"$FLAMETAP" "$WORKLOADS/split"
	assert_contains "$output" 'Broken pipe'
	assert_samples p.folded ';run;sixty'
}

@test "a closed standard error does not cost the profile" {
	"$FLAMETAP" record -o p.folded -- "$WORKLOADS/split" 0.2 2>&1 | true
	assert_samples p.folded ';run;sixty'
}

@test "Ctrl-C while names are being looked up writes what is there, with addresses for the rest" {
	needs node
	# A debuginfod server that never answers holds flametap in the middle of that work.
	start node -e 'const fs = require("fs");
		const server = require("net").createServer(() => fs.writeFileSync("asked", ""));
		server.listen(0, "127.0.0.1", () => fs.writeFileSync("port", String(server.address().port)));'
	eventually test -s port
	strip -o split "$WORKLOADS/split"
	start env DEBUGINFOD_URLS="http://127.0.0.1:$(cat port)" DEBUGINFOD_CACHE_PATH="$PWD/cache" no_proxy=127.0.0.1 \
		"$FLAMETAP" record --debuginfod -o p.folded -o p.json -- sh -c './split 0.2; touch ended' 2>log
	RECORDER=$PID
	eventually test -e asked -a -e ended
	# Should the recording not yet have seen its command end, the first only stops it.
	kill -INT "$RECORDER"
	sleep 0.4
	kill -INT "$RECORDER" 2>/dev/null || true
	finish_recording
	assert_accounted p.json p.folded
	assert_share_at_least p.folded ';\[split\+0x[0-9a-f]+\]' 80 '^split;'
	assert_contains "$(info p.json '.notes[]')" Interrupted
}

@test "after SIGKILL no program, map, probe or stopped child is left" {
	needs bpftool
	start_recording --count-calls sixty -o p.folded -- "$WORKLOADS/split" 20
	eventually pgrep -P "$RECORDER" -x split >child
	mapfile -t objects < <(sed -nE 's/^(prog|map)_id:\s*/\1 show id /p' "/proc/$RECORDER"/fdinfo/* | sort -u)
	kill -KILL "$RECORDER"
	wait "$RECORDER" || true
	child=$(cat child)
	echo "$child $(start_time "$child")" >>.started
	assert_between "${#objects[@]}" 3 1000
	for object in "${objects[@]}"; do
		eventually sh -c "! bpftool $object >/dev/null 2>&1"
	done
	# It still runs, and a breakpoint left in sixty would differ from the file.
	grep -q '^State:.[RS]' "/proc/$child/status"
	offset=0x$(nm "$WORKLOADS/split" | sed -n 's/ t sixty$//p')
	base=0x$(sed -n '1s/-.*//p' "/proc/$child/maps")
	cmp -n 16 -i $((base + offset)):$((offset)) "/proc/$child/mem" "$WORKLOADS/split"
	[ ! -e p.folded ]
}

@test "killed before the command begins, flametap leaves no child waiting" {
	make_cgroup
	for delay in 0.01 0.03 0.1; do
		start_in "$CGROUP" "$FLAMETAP" record -o p.folded -- sleep 0.3
		sleep "$delay"
		kill -KILL "$PID"
	done
	eventually grep -qx 'populated 0' "$CGROUP/cgroup.events"
}

@test "two flametaps at once on one target each get the true profile" {
	start_held "$WORKLOADS/split" 0.6
	start_recording -p "$PID" -F 999 -o first.folded -o first.json
	first=$RECORDER
	start_recording -p "$PID" -F 1499 -o second.folded -o second.json
	kill -CONT "$PID"
	finish_recording
	RECORDER=$first finish_recording
	for name in first second; do
		assert_split "$name.folded"
		assert_accounted "$name.json" "$name.folded"
		assert_cpu_time "$(seconds_in "$name.json")" 0.6 999
	done
}

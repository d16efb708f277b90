# What record samples, and what it leaves out.
# shellcheck disable=SC2016
# Runs alone: a thousand samples give the CPU time within 5% only if the workload has a CPU to itself.
load helpers

setup() {
	common_setup
	needs_bpf
	needs jq
}

BOTH=(-F 999 -o p.folded -o p.json)

assert_true_profile() {
	assert_split p.folded
	assert_near "$(seconds_in p.json '\(split\)')" "$1" 5
	assert_accounted p.json p.folded
}

# Starts the family workload, and sets $EARLY to the ID of the thread that it already has.
start_family() {
	start "$WORKLOADS/family" >tid
	eventually test -s tid
	EARLY=$(cat tid)
}

@test "a command shows its 60, 30 and 10 percent, and its weights sum to its CPU time" {
	"$FLAMETAP" record -o p.folded -o p.json -- "$WORKLOADS/split" 1
	assert_true_profile 1
	assert_equal "$(info p.json .frequency)" 999
	refute_samples p.folded '^flametap;'
}

@test "-p shows the same, leaves out a bystander, and ends with its target" {
	start "$WORKLOADS/paths" 3000
	start_held "$WORKLOADS/split" 1
	start_recording -p "$PID" "${BOTH[@]}"
	kill -CONT "$PID"
	finish_recording
	assert_true_profile 1
	refute_samples p.folded '^(paths|flametap);'
}

@test "--cgroup shows the same from a cgroup below it, and nothing from beside it" {
	make_cgroup
	mkdir -p "$CGROUP"/{target/below,beside}
	start_recording --cgroup "$CGROUP/target" "${BOTH[@]}"
	start_in "$CGROUP/beside" "$WORKLOADS/paths" 1000
	start_in "$CGROUP/target/below" "$WORKLOADS/split" 1
	wait "$PID"
	finish_recording INT
	assert_true_profile 1
	refute_samples p.folded '^paths;'
}

@test "-a in a PID namespace covers those nested in it, by the PIDs seen there, and reads no stack outside" {
	start "$WORKLOADS/paths" 65000
	export -f is_sampling
	isolated bash -ec '
		env --default-signal=INT "$0" record -a -F 999 -o p.folded -o p.json &
		recorder=$!
		until is_sampling $recorder; do kill -0 $recorder; sleep 0.02; done
		# The inner namespace keeps our /proc, which therefore gives the PID that flametap must show.
		unshare --pid --fork sh -c "read pid rest </proc/self/stat; echo \$pid >pid; exec \"\$0\" 1" "$1"
		kill -INT $recorder
		wait $recorder' "$FLAMETAP" "$WORKLOADS/split"
	assert_true_profile 1
	assert_near "$(seconds_in p.json "^Process $(cat pid) \(split\) Thread $(cat pid) ")" 1 5
	assert_samples p.folded '\[outside this namespace\]$' 20
	refute_samples p.folded '\[outside this namespace\];.*;|path_end|^paths;'
}

@test "-p takes several processes, samples at 99 Hz, and stops after -d" {
	start "$WORKLOADS/split" 100
	first=$PID
	start "$WORKLOADS/paths" 65000
	eventually has_name "$PID" paths
	"$FLAMETAP" record -p "$first,$PID" -d 700ms -o p.folded -o p.json
	assert_samples p.folded '^split;.*;run;'
	assert_samples p.folded '^paths;.*;path_end'
	assert_equal "$(info p.json .frequency)" 99
	assert_between "$(info p.json .duration)" 0.69e9 2e9
	kill -0 "$first" "$PID"
}

@test "-p follows later threads, but not forks" {
	start_family
	start_recording -p "$PID" "${BOTH[@]}"
	kill -USR1 "$PID"
	finish_recording
	assert_share p.folded ';early_work' 60
	assert_share p.folded ';late_work' 40
	refute_samples p.folded child_work
}

@test "--children follows forks" {
	start_family
	start_recording -p "$PID" --children "${BOTH[@]}"
	kill -USR1 "$PID"
	finish_recording
	assert_share p.folded ';main;child_work' 16.7
}

@test "--tid picks threads" {
	start_family
	start_recording -p "$PID" --tid "$EARLY" "${BOTH[@]}"
	kill -USR1 "$PID"
	finish_recording
	assert_share_at_least p.folded ';early_work' 95
	assert_equal "$(jq -r '.profiles[].name' p.json)" "Process $PID (family) Thread $EARLY \"early\""
}

@test "a command's descendants are sampled, and named on both sides of an exec" {
	"$FLAMETAP" record -o p.folded -- bash -c \
		'("$0" 0.1; true); for ((i = 0; i < 50000; i++)); do :; done; exec "$1" 500' "$WORKLOADS"/{split,paths}
	assert_samples p.folded '^split;.*;main;run;' 70
	assert_samples p.folded '^bash;.*execute_command' 10
	assert_samples p.folded '^paths;.*;main;.*;path_end' 70
	refute_samples p.folded '^paths;.*execute_command;.*path_end'
}

@test "names are right for each kind of executable and each linker's layout" {
	layouts=(pie no-pie static shared lld mold)
	"$FLAMETAP" record -o p.folded -- sh -c 'for name; do "$0/$name" 0.07; done' "$WORKLOADS/layouts" "${layouts[@]}"
	for name in "${layouts[@]}"; do
		assert_share "p.folded" "^$name;.*;main;run;sixty(;|\$)" 60 "^$name;"
	done
}

@test "code outside every symbol is shown by its address, not by the nearest name" {
	read -r address size _ < <(nm -S "$WORKLOADS/split" | grep ' thirty$')
	objcopy --strip-debug --strip-symbol thirty "$WORKLOADS/split" split
	"$FLAMETAP" record -o p.folded -- ./split 0.3
	assert_share p.folded ';run;sixty(;|$)' 60
	assert_share p.folded ';run;ten(;|$)' 10
	assert_share p.folded ';run;\[split\+0x[0-9a-f]+\](;|$)' 30
	while read -r shown; do
		assert_between $((shown)) $((0x$address)) $((0x$address + 0x$size))
	done < <(grep -oP ';run;\[split\+\K0x[0-9a-f]+' p.folded)
}

@test "real programs show named user and kernel frames, and --user-only and --kernel-only drop one half" {
	copy=(dd if=/dev/zero of=/dev/null bs=64k count=40000 status=none)
	"$FLAMETAP" record -o both.folded -- sh -c 'head -c 600000 /dev/urandom | xz -T2 >/dev/null; "$@"' sh "${copy[@]}"
	assert_share_at_least both.folded '^dd;.*read;entry_SYSCALL_64.*;vfs_read' 30 '^dd;'
	assert_samples both.folded '^xz;.*liblzma' 20
	kinds='[.shared.frames[].kind] - ["marker"] | unique | join(" ")'
	"$FLAMETAP" record --user-only -o user.json -o user.folded -- "${copy[@]}"
	assert_equal "$(jq -r "$kinds" user.json)" native
	assert_share_at_least user.folded 'read$' 30
	"$FLAMETAP" record --kernel-only -o kernel.json -- "${copy[@]}"
	assert_equal "$(jq -r "$kinds" kernel.json)" kernel
}

@test "25,000 distinct stacks at 4,999 Hz lose no sample" {
	"$FLAMETAP" record -F 4999 --no-inline -o p.folded -o p.json -- "$WORKLOADS/paths" 30000
	assert_accounted p.json p.folded
	refute_samples p.folded '\[lost: '
	assert_between "$(grep -oE ';main(;zero|;one){16};path_end' p.folded | sort -u | wc -l)" 25000 30000
}

@test "the command's exit status is kept when flametap inherits an ignored SIGCHLD" {
	run -7 env --ignore-signal=CHLD "$FLAMETAP" record -o p.folded -- sh -c 'exit 7'
}

@test "a user ID that would wrap round to root is refused" {
	assert_refused 'no such user' "$FLAMETAP" record --user 4294967296 -o p.folded -- true
}

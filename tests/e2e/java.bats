#!/usr/bin/env bats
# Java's methods from a JVM that has no flags. Versions come from conda-forge; the other tests use the system's JVM.
# shellcheck disable=SC2016

load helpers

CLASSES=$WORKLOADS/java
SHAPES=(-cp "$CLASSES" "-Djava.library.path=$CLASSES" Shapes)
ENTRY='^java;[_a-z0-9]*clone[^;]*;start_thread;.*;call_stub;java\.lang\.Thread\.run;'
BURN='Shapes\.burn;Java_Shapes_burn(;|$)'
WORKER='worker with a long name'

setup() {
	common_setup
	needs_bpf
	needs java
}

# record ARGUMENT...: a recording of this version's JVM.
record() {
	"$FLAMETAP" record -o p.folded -o p.json -- "$RUNTIME_HOME/bin/java" "$@" >out
}

assert_whole() {
	assert_between "$(info p.json '100 - 100 * ([.incomplete[].count] | add // 0) / .user_stacks')" "$1" 100
}

assert_java_split() {
	local round="$ENTRY.*;Shapes\.split;Shapes\.round;"
	local lambda='Shapes\.thirty;Shapes\$\$Lambda[^;]*\.accept;Shapes\.lambda\$static\$0;'
	local callback='Shapes\.ten;Shapes\.through;Java_Shapes_through;.*;call_stub;Shapes\.callback;'
	assert_share p.folded "${round}Shapes\.sixty;$BURN" 60 ';Java_Shapes_burn'
	assert_share p.folded "$round$lambda$BURN" 30 ';Java_Shapes_burn'
	assert_share p.folded "$round$callback$BURN" 10 ';Java_Shapes_burn'
	assert_share_at_least p.folded "$round(Shapes\.sixty;|$lambda|$callback)$BURN" 99 ';Java_Shapes_burn'
}

# frames_of FUNCTION FILTER: the distinct results of a jq filter on the function's frames in stacks that end in burn.
frames_of() {
	jq -r --arg name "$1" '.shared.frames as $frames
		| [.profiles[].samples[] | map($frames[.]) | select(any(.name == "Java_Shapes_burn"))[]
		| select(.name == $name) | '"$2"'] | unique | join(" ")' p.json
}

line_of() {
	grep -nF "$1" "$ROOT/tests/workloads/java/Shapes.java" | cut -d: -f1
}

check_tier() {
	record "${@:2}" "${SHAPES[@]}" split 0.4
	assert_java_split
	assert_contains "$(frames_of Shapes.sixty '"\(.kind),\(.inlined // false)"')" "$1"
	assert_equal "$(frames_of Shapes.sixty '"\(.file):\(.line)"')" "Shapes.java:$(line_of 'burn(seconds * 0.6)')"
}

@test "interpreted methods are in one stack with lambdas, JNI in both directions and the thread's entry" {
	each_version java check_tier interpreted,false -Xint
}

@test "so are the methods that C1 inlined" {
	each_version java check_tier jit,true -Xbatch -XX:TieredStopAtLevel=1
}

@test "and those that C2 inlined" {
	each_version java check_tier jit,true -Xbatch -XX:-TieredCompilation
}

is_parked() {
	grep -q ready out && "$RUNTIME_HOME/bin/jstack" "$PID" | sed -n "/^\"$WORKER\"/,/^\$/p" >jstack &&
		grep -q TIMED_WAITING jstack
}

check_parked() {
	start "$RUNTIME_HOME/bin/java" -Xbatch "${SHAPES[@]}" park 600 >out
	eventually is_parked
	"$FLAMETAP" dump -p "$PID" --user-only >stacks
	stop "$PID"
	# jstack adds a module, and to a lambda's class its address. From JDK 21 on it leaves out the JDK's hidden methods.
	local hidden='/Lambda|runWith/d'
	assert_equal "$(sed -n "/\"$WORKER\"/,/^\$/p" stacks | sed -nE "$hidden"'; s/ \(inlined\)//
		s/^ +([^ ]*) at (.*\/)?(.*\.java)$/\1 Native Method/p; s/^ +([^ ]*) at (.*\/)?(.*\.java:.*)/\1 \3/p')" \
		"$(sed -nE "$hidden"'; s/^\tat ([^(]*)\(([^)]*\/)?(.*)\)$/\1 \3/p' jstack)"
	assert_contains "$(<jstack)" 'Shapes.settle'
}

@test "a parked thread has the frames and lines that jstack prints" {
	each_version java check_parked
}

check_graphs() {
	record -XX:ReservedCodeCacheSize=3m -XX:InitialCodeCacheSize=1m "$@" -cp "$CLASSES" Reloader "$CLASSES/graphs" 1.2
	assert_between "$(cut -d' ' -f1 out)" 100 1e9
	assert_samples p.folded ';Graph[0-9]\.m' 500
	assert_samples p.folded 'unreadable Java' 0 "$(($(samples p.folded) / 100))"
	assert_share_at_least p.folded '^java;[^[].*;Graph[0-9]\.m' 97 ';Graph[0-9]\.m'
	# Any method may set off an initialiser.
	assert_equal "$(awk -F';' 'NR == FNR { edge[$0]; next } /\[incomplete\]|<clinit>|<init>/ { next }
		{ sub(/ [0-9]+$/, ""); for (i = 2; i <= NF; i++) if ($i ~ /^Graph[0-9]/ && !($(i - 1) ";" $i in edge)) print $(i - 1) ";" $i }' \
		"$CLASSES/edges" p.folded | sort -u)" ''
}

@test "every call in a whole stack is in the program, while its code is deoptimised, unloaded and replaced" {
	each_version java check_graphs
	each_version java check_graphs -Xint -XX:-UsePerfData
}

check_collector() {
	((VERSION >= $1)) || return 0
	record -Xmx200m -XX:+UnlockExperimentalVMOptions "$2" "${SHAPES[@]}" allocate 0.4 accented
	assert_whole 99
	assert_samples p.folded "$ENTRY.*;Shapes\.allocate" 200
	assert_contains "$(jq -r '.profiles[].name' p.json)" "\"$WORKER: café 🔥\""
	"$FLAMETAP" report p.json >categories
	assert_contains "$(<categories)" 'Garbage collection'
	assert_contains "$(<categories)" 'Compiling'
}

@test "under each collector, its threads and the compilers' are whole and in their categories, and Java's have their names" {
	each_version java check_collector 8 -XX:+UseParallelGC
	each_version java check_collector 8 -XX:+UseG1GC
	each_version java check_collector 17 -XX:+UseZGC
}

# Faults come so fast that in some runs flametap first looks at the JVM within those few milliseconds.
check_start_up() {
	for _ in $(seq 10); do
		"$FLAMETAP" record -e page-faults -o p.json -- "$RUNTIME_HOME/bin/java" -version 2>log
		assert_between "$(info p.json '[.incomplete[] | select(.cause | test("no proof")).count] | add // 0')" 0 20
	done
}

@test "a JVM that is sampled while it generates its interpreter has all of that crossed afterwards" {
	each_version java check_start_up
}

check_intrinsic() {
	record -Xbatch "${SHAPES[@]}" copy 0.4
	assert_share_at_least p.folded "$ENTRY.*;Shapes\.copy;" 99 ';Shapes\.copy;|byte_[a-z_]*arraycopy'
	assert_samples p.folded "$ENTRY.*;Shapes\.copy;[a-z_]*byte_[a-z_]*arraycopy" 20
}

@test "an intrinsic has its name, under its caller" {
	each_version java check_intrinsic
}

check_virtual() {
	((VERSION >= 21)) || return 0
	record -Xint "${SHAPES[@]}" virtual 0.4
	assert_share p.folded "^java;[^[].*ForkJoinWorkerThread\.run;.*;Shapes\.beforeYield;$BURN" 50 ';Java_Shapes_burn'
	assert_share p.folded "^java;\[incomplete\];(Shapes\.afterYield;)+$BURN" 50 ';Java_Shapes_burn'
	assert_contains "$(info p.json '.incomplete[].cause')" 'suspended in the heap'
}

@test "a virtual thread is whole while its carrier has all of its frames, and marked when not" {
	each_version java check_virtual
}

@test "a JVM that is already running in a container, as another user, is named, and so are its threads" {
	cp -r "$CLASSES" classes
	chmod o+x "$BATS_RUN_TMPDIR"
	chmod -R o+rX .
	start "${ISOLATED[@]}" "${AS_NOBODY[@]}" java -cp classes -Djava.library.path=classes Shapes split 600 >out
	eventually grep -q ready out
	start_recording -p "$(children_of "$PID")" -F 999 -o p.folded -o p.json
	sleep 1
	finish_recording INT
	assert_java_split
	assert_contains "$(jq -r '.profiles[].name' p.json)" "\"$WORKER\""
}

@test "a wall profile has a thread that is parked throughout, and --signatures tells its parameters" {
	start java "${SHAPES[@]}" park 600 >out
	eventually grep -q ready out
	"$FLAMETAP" record --mode wall --signatures -d 0.3 -p "$PID" -o p.folded -o p.json
	assert_samples p.folded '^java;[^[].*;Shapes\.settle\(long, int\[\], java\.lang\.String\);Shapes\.rest\(long\);.*\[waiting: blocked\]$'
	assert_whole 100
}

@test "with -a, a JVM that starts and exits during the recording is named" {
	isolated bash -c 'source "$1/tests/e2e/assertions.bash"; source "$1/tests/e2e/sampling.bash"
		"$2" record -a -F 999 -o p.folded & eventually is_sampling $!
		java "${@:3}"; kill -TERM $!; wait $!' bash "$ROOT" "$FLAMETAP" "${SHAPES[@]}" split 0.4
	assert_java_split
}

@test "--no-inline leaves compiled methods only, and --lines splits an interpreted one" {
	"$FLAMETAP" record --no-inline -o p.folded -- java -Xbatch -XX:-TieredCompilation "${SHAPES[@]}" split 0.2
	assert_share_at_least p.folded ';Shapes\.round;Shapes\.burn;' 80 ';Java_Shapes_burn'
	"$FLAMETAP" record --lines -o p.folded -- java -Xint "${SHAPES[@]}" split 0.3
	assert_share p.folded ";Shapes\.round[^;]*:$(line_of 'thirty(seconds);')\)?;.*Java_Shapes_burn" 30 ';Java_Shapes_burn'
}

# The JVM still runs when the tables that it exports for debuggers have other names.
@test "a JVM that is not understood gets one note, and its perf map is still read" {
	local library
	library=$(realpath "$(dirname "$(realpath "$(command -v java)")")/../lib/server/libjvm.so")
	sed 's/_frame_complete_offset\x00/_frame_finished_offset\x00/g' "$library" >libjvm.so
	run -0 "$FLAMETAP" record --jit-flags -o p.folded -- unshare --mount --pid --fork --kill-child sh -c \
		'mount --bind libjvm.so "$0" && mount -t tmpfs none /tmp && exec "$@"' "$library" java -cp "$CLASSES" Hot 0.5
	assert_equal "$(grep -c 'a JVM whose structures flametap does not know' <<<"$output")" 1
	assert_share_at_least p.folded ';start_thread;.*;Interpreter;(Hot\.run;)?Hot\.crunch' 99 ';Hot\.crunch(;|$)'
}

@test "the basic sampler names methods too, up to the JVM's last moment" {
	FLAMETAP_TEST_LIMITS=basic=1 each_version java check_tier interpreted,false -Xint
}

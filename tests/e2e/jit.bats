#!/usr/bin/env bats
# Node's and the JVM's functions, from perf maps and jitdump files.

load helpers

SCRIPTS=$ROOT/tests/workloads/runtimes
# Runs a command in a container with a /tmp of its own, where it is process 1. Its map goes when it does.
# shellcheck disable=SC2016
CONTAINED=(unshare --mount --pid --fork --kill-child sh -c
	'mount --no-canonicalize --bind . /mnt && mount -t tmpfs none /tmp && cd /mnt && exec "$@"' sh)

setup() {
	common_setup
	needs_bpf
	cp "$SCRIPTS/mix.js" .
	[[ ! -e $WORKLOADS/java/Hot.class ]] || cp "$WORKLOADS/java/Hot.class" .
}

# assert_mix FOLDED: the profile of mix.js is in it.
assert_mix() {
	local own=';(handle|crunch|weigh|compress|deflate)(;|$)'
	assert_share_at_least "$1" '^node;_start;.*;main;handle;(crunch|[^;]*ArrayMap;weigh|compress)(;|$)' 99 "$own"
	assert_share "$1" ';handle;crunch(;|$)' 60 "$own"
	assert_share "$1" ';weigh(;|$)' 20 "$own"
	assert_share "$1" ';compress;(.*;)?zlibBufferSync;' 20 "$own"
	assert_samples "$1" ';handle;compress;.*;deflate(;|$)' 50
}

# compiled_share JSON FUNCTION: the percentage of its samples in which it was compiled.
compiled_share() {
	jq --arg name "$2" '.shared.frames as $frames
		| [.profiles[].samples[][] | $frames[.] | select(.name == $name) | .kind]
		| 100 * (map(select(. == "jit")) | length) / length' "$1"
}

@test "Node's functions are among the native frames, and a hot loop is compiled" {
	needs node
	run -0 "$FLAMETAP" record --jit-flags -o p.folded -o p.json -- "${CONTAINED[@]}" node mix.js 1
	refute_contains "$output" 'no names'
	assert_mix p.folded
	assert_between "$(compiled_share p.json crunch)" 90 100
	assert_equal "$(jq -r '[.shared.frames[] | select(.name == "crunch") | "\(.file):\(.line)"] | unique[]' p.json)" \
		"/mnt/mix.js:$(grep -n 'function crunch' mix.js | cut -d: -f1)"
}

@test "a function that Node only interprets is the leaf of its samples, and none is compiled" {
	needs node
	"$FLAMETAP" record --jit-flags -o p.folded -o p.json -- "${CONTAINED[@]}" node --no-opt --no-sparkplug mix.js 1
	assert_mix p.folded
	assert_share_at_least p.folded ';crunch$' 90 ';crunch(;|$)'
	assert_equal "$(compiled_share p.json crunch)" 0
}

@test "--show-interpreter keeps V8's bytecode handlers, under the function that they run" {
	needs node
	"$FLAMETAP" record --jit-flags --show-interpreter -o p.folded -- \
		"${CONTAINED[@]}" node --no-opt --no-sparkplug mix.js 0.3
	# Debian's libnode has no symbols for them.
	assert_share_at_least p.folded ';handle;crunch;(Builtins_[A-Za-z]*Handler|\[libnode)' 80 ';crunch(;|$)'
}

@test "Node's jitdump file gives the same names, also for another user" {
	needs node
	chmod 777 .
	"$FLAMETAP" record -o p.folded -- "${CONTAINED[@]}" setpriv --reuid 65534 \
		node --perf-prof --interpreted-frames-native-stack mix.js 0.6
	assert_share "p.folded" ';main;handle;crunch(;|$)' 60 ';handle;'
}

@test "a JVM under --jit-flags has its hot method named, on stacks that reach the thread's start" {
	needs java
	"$FLAMETAP" record --jit-flags -o p.folded -o p.json -- "${CONTAINED[@]}" java Hot 0.6
	assert_samples p.folded ';Hot\.crunch(;|$)' 400
	assert_share_at_least p.folded '^java;[_a-z0-9]*clone[^;]*;start_thread;.*;Hot\.run;Hot\.crunch' 99 ';Hot\.crunch(;|$)'
	assert_between "$(compiled_share p.json Hot.crunch)" 90 100
}

@test "a running JVM keeps its names when jcmd asks for a map during the recording" {
	needs java jcmd
	start java -XX:+PreserveFramePointer Hot 60 >out
	local java=$PID
	eventually grep -q hot out
	start "$FLAMETAP" record -p "$java" -F 999 -o p.folded
	eventually grep -rqs --include=comm flametap-drain "/proc/$PID/task"
	jcmd "$java" Compiler.perfmap
	kill -INT "$PID"
	wait "$PID"
	rm "/tmp/perf-$java.map"
	assert_samples p.folded ';start_thread;.*;Hot\.crunch(;|$)' 20
}

@test ".NET's methods are named in its doubly mapped code, on whole stacks" {
	local home=$CONDA/dotnet/lib/dotnet
	wants "$home/dotnet"
	export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_EnableDiagnostics_IPC=0 DOTNET_EnableDiagnostics_Debugger=0
	"$home/dotnet" "$home"/sdk/*/Roslyn/bincore/csc.dll -nologo -optimize -out:Hot.dll "$SCRIPTS/Hot.cs" \
		"-r:$(echo "$home"/packs/Microsoft.NETCore.App.Ref/*/ref/*)/System.Runtime.dll"
	echo '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "9.0.0"}, "rollForward": "Major"}}' \
		>Hot.runtimeconfig.json
	"$FLAMETAP" record --jit-flags -o p.folded -o p.json -- "${CONTAINED[@]}" "$home/dotnet" Hot.dll 1.2
	assert_share_at_least p.folded ';coreclr_execute_assembly;.*;Hot::Main;.*Hot::(Crunch|Weigh)(;|$)' 85
	assert_share p.folded ';Hot::Handle;Hot::Crunch(;|$)' 75 ';Hot::Handle;Hot::'
	assert_samples p.folded '\[incomplete\]' 0 1
	run -0 "$FLAMETAP" record -o p.folded -- "$home/dotnet" Hot.dll 0.1
	assert_contains "$output" 'start it with DOTNET_PerfMapEnabled=1'
}

@test "V8's interpreted functions are the leaves of copied stacks too" {
	needs node
	"$FLAMETAP" record --jit-flags --unwind copy -o p.folded -- "${CONTAINED[@]}" node --no-opt --no-sparkplug mix.js 0.5
	assert_share_at_least p.folded ';handle;(crunch|[^;]*ArrayMap;weigh|compress)(;|$)' 99 ';handle(;|$)'
}

@test "--jit-flags without a command is refused" {
	run -2 "$FLAMETAP" record --jit-flags -p $$
	assert_contains "$output" '--jit-flags goes with a command'
}

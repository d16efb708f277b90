# flametap doctor, and the same findings as one line from record.
load helpers

setup() {
	common_setup
	needs_bpf
}

# both_say TEXT WRAPPER...: doctor and record, when run through the wrapper, refuse with this cause.
both_say() {
	run -1 "${@:2}" "$FLAMETAP" doctor
	assert_contains "$(grep MISSING <<<"$output")" "$1"
	assert_refused "$1" "${@:2}" "$FLAMETAP" record -o p.folded -- touch ran
	[ ! -e ran ]
	[ ! -e p.folded ]
}

# with_mount SCRIPT COMMAND...: runs the script, and then the command, in a mount namespace of their own.
with_mount() {
	unshare --mount sh -ec "$1; exec \"\$@\"" sh "${@:2}"
}

@test "root on this kernel can record" {
	run -0 "$FLAMETAP" doctor
	refute_contains "$output" MISSING
	assert_contains "$output" "Linux $(uname -r)"
	assert_contains "$output" "flametap can record here"
}

@test "a user without privileges is told to use sudo" {
	open_to_all
	FLAMETAP=./flametap both_say 'lacks CAP_BPF and CAP_PERFMON: run it as root, with sudo' "${AS_NOBODY[@]}"
}

@test "root in a container is told which capability it lacks" {
	both_say 'lacks CAP_PERFMON: add' setpriv --bounding-set -sys_admin,-perfmon
}

@test "root in a user namespace is sent to the host" {
	both_say 'user namespace' unshare --map-root-user
}

@test "a kernel without BTF is named as the cause" {
	both_say 'CONFIG_DEBUG_INFO_BTF' with_mount 'mount -t tmpfs none /sys/kernel/btf'
}

@test "a /proc of another PID namespace is refused" {
	both_say 'another PID namespace' unshare --pid --fork
}

@test "a time namespace with another monotonic clock is refused" {
	unshare --time --monotonic 1000 --fork true || skip "needs time namespaces"
	both_say 'time namespace' unshare --time --monotonic 1000 --fork
}

@test "a refused openat2 is named by doctor and by record, with what is lost" {
	run -0 "$WORKLOADS/without_call" openat2 ENOSYS "$FLAMETAP" doctor
	assert_matches "$output" 'limited +openat2 .*DynamicUser'
	run -0 "$WORKLOADS/without_call" openat2 ENOSYS "$FLAMETAP" record -o p.folded -- true
	assert_contains "$output" 'no debug file'
}

@test "a missing system call is told from a forbidden one" {
	both_say CONFIG_BPF_SYSCALL "$WORKLOADS/without_call" bpf ENOSYS
	both_say CONFIG_PERF_EVENTS "$WORKLOADS/without_call" perf_event_open ENOSYS
	both_say seccomp "$WORKLOADS/without_call" perf_event_open EPERM
}

@test "what only limits a recording does not fail the check" {
	run -0 setpriv --bounding-set -sys_ptrace "$FLAMETAP" doctor
	assert_matches "$output" 'limited +other users.*add CAP_SYS_PTRACE'
}

# outlook_of COMMAND...: sets $output to what doctor says of it, once it has printed a line.
outlook_of() {
	start "$@" >out
	eventually test -s out
	run -0 "$FLAMETAP" doctor -p "$PID"
	stop "$PID"
	rm out
}

@test "-p names each runtime in a process, with what a recording will and will not show" {
	needs lua5.4 luajit node
	outlook_of /usr/bin/python3 -uc 'import time; print(); time.sleep(60)'
	assert_matches "$output" 'Python 3\.[0-9]+, in /usr/bin/python3.*will show +functions.*will not show +suspended'
	# shellcheck disable=SC2016
	outlook_of /usr/bin/perl -e '$| = 1; print 1; sleep 60'
	assert_matches "$output" 'Perl 5\.[0-9]+, in .*will show +subs'
	outlook_of node -e 'console.log(); setTimeout(() => {}, 60000)'
	assert_matches "$output" 'JavaScript.*, in .*will show +functions'
	outlook_of lua5.4 -e 'print() io.flush() os.execute("sleep 60")'
	assert_matches "$output" 'Lua 5\.4\.[0-9], in .*debug\.traceback'
	outlook_of luajit -e 'print() io.flush() os.execute("sleep 60")'
	assert_matches "$output" 'will show +native frames.*will not show .*LuaJIT'
	outlook_of sh -c 'echo; sleep 60; :'
	assert_contains "$output" 'No runtime'
}

@test "-p says when a process is absent, or cannot be read" {
	run -2 "$FLAMETAP" doctor -p 4194305
	assert_contains "$output" 'there is no such process'
	open_to_all
	run -1 "${AS_NOBODY[@]}" ./flametap doctor -p $$
	assert_contains "$output" 'Its mappings cannot be read'
}

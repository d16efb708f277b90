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

# What every end-to-end test gets from `load helpers`.
#
# Paths: $FLAMETAP, $WORKLOADS, $SAMPLES, $ROOT, $BUILD, $NODE_BIN, $CONDA (scripts/lib/common.bash).
# A test runs in an empty folder of its own. A file that defines its own setup or teardown calls common_setup or
# common_teardown from it. What setup_file starts is ended by teardown_file.
# shellcheck shell=bash disable=SC2034

bats_require_minimum_version 1.5.0
# shellcheck source=scripts/lib/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.bash"
# shellcheck source=tests/e2e/assertions.bash
source "$ROOT/tests/e2e/assertions.bash"
# shellcheck source=tests/e2e/sampling.bash
source "$ROOT/tests/e2e/sampling.bash"
# The suite itself may run under sudo. Tests of that set these again.
unset SUDO_UID SUDO_GID SUDO_USER

common_setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

common_teardown() {
	stop_all
	remove_cgroups
}

setup() {
	common_setup
}

teardown() {
	common_teardown
}

teardown_file() {
	common_teardown
}

# unavailable REASON: skips on a user's machine, but fails in CI, where nothing may go untested.
unavailable() {
	[[ -z ${CI:-} ]] || fail "CI must run this test: $1" || return
	skip "$1"
}

needs_root() {
	((EUID == 0)) || unavailable "needs root"
}

needs_bpf() {
	needs_root
	[[ -e /sys/kernel/btf/vmlinux ]] || unavailable "needs a kernel with BTF"
}

# needs PROGRAM...: each is a path, or a name on PATH.
needs() {
	local program
	for program; do
		command -v "$program" >/dev/null || unavailable "needs $program"
	done
}

# For what no package list can promise, such as an environment from conda-forge. Skips in CI too.
wants() {
	command -v "$1" >/dev/null || skip "needs $1"
}

# each_version RUNTIME COMMAND...: runs it for each version of a runtime from conda-forge, with that one's folder in
# $RUNTIME_HOME and its number in $VERSION. Those are the oldest and the newest, except under scripts/test-versions.
each_version() {
	local name names RUNTIME_HOME VERSION
	mapfile -t names < <(grep -oE "^$1[0-9][^ ]*" "$ROOT/scripts/packages/${FLAMETAP_VERSIONS:-conda}")
	for name in "${names[@]}"; do
		RUNTIME_HOME=$CONDA/$name VERSION=${name#"$1"}
		[[ -e $RUNTIME_HOME/.complete ]] || skip "needs $name, from conda-forge"
		echo "with $name"
		"${@:2}"
	done
}

# For tests of flametap's own memory and limits, which scripts/sanitize changes.
needs_plain_build() {
	[[ -z ${FLAMETAP_SANITIZER:-} ]] || skip "not under a sanitizer"
}

needs_samples() {
	[[ -d $SAMPLES ]] || skip "needs other tools' sample profiles in ../shared/samples"
}

scratch() {
	echo "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}"
}

# start COMMAND...: runs it in the background and sets $PID. It is killed when the test ends.
start() {
	# A shell's background jobs ignore SIGINT and SIGQUIT. Descriptor 3 would keep bats waiting.
	env --default-signal=INT,QUIT "$@" 3>&- &
	PID=$!
	echo "$PID $(start_time "$PID")" >>"$(scratch)/.started"
}

# start_recording ARGUMENT...: starts `flametap record`, sets $RECORDER, and returns once it is sampling. Its standard
# error goes to the file "log".
start_recording() {
	local PID
	start "$FLAMETAP" record "$@" 2>>log
	RECORDER=$PID
	eventually sampling_or_gone
	[[ -e /proc/$RECORDER/exe ]] || fail "flametap ended early: $(cat log)"
}

sampling_or_gone() {
	[[ ! -e /proc/$RECORDER/exe ]] || is_sampling "$RECORDER"
}

# finish_recording [SIGNAL]: waits for it to end, and to succeed.
finish_recording() {
	(($# == 0)) || kill "-$1" "$RECORDER"
	eventually test ! -e "/proc/$RECORDER/exe"
	wait "$RECORDER" || fail "flametap ended with status $?: $(cat log)"
}

# start_held COMMAND...: like start, but the command does not begin until `kill -CONT $PID`.
start_held() {
	# shellcheck disable=SC2016
	start sh -c 'kill -STOP $$; exec "$@"' sh "$@"
	eventually grep -q '^State:.T' "/proc/$PID/status"
}

# With the PID, this tells our process from a later one that got the same number.
start_time() {
	sed -zE 's/.*\) //' "/proc/$1/stat" 2>/dev/null | cut -d' ' -f20 | head -n 1
}

# Prints the PIDs of a process's children.
children_of() {
	pgrep -P "$1" || true
}

# stop PID: kills a process that we started, and its descendants, and reaps it.
stop() {
	local child
	kill -STOP "$1" 2>/dev/null || true
	for child in $(children_of "$1"); do
		stop "$child"
	done
	kill -KILL "$1" 2>/dev/null || true
	wait "$1" 2>/dev/null || true
}

stop_all() {
	local list pid since
	list=$(scratch)/.started
	[[ -e $list ]] || return 0
	while read -r pid since; do
		if [[ -n $since && $(start_time "$pid") == "$since" ]]; then
			stop "$pid"
		fi
	done <"$list"
	rm "$list"
}

# isolated COMMAND...: runs it as process 1 of a new PID namespace, so that `record -a` sees only what it starts, and
# all of that ends with it. For the background: start "${ISOLATED[@]}" COMMAND...
ISOLATED=(unshare --pid --fork --mount-proc --kill-child)
isolated() {
	"${ISOLATED[@]}" "$@" 3>&-
}

# make_cgroup: sets $CGROUP to a new cgroup v2, which is removed with all below it when the test ends.
make_cgroup() {
	local mount
	mount=$(findmnt -n -t cgroup2 -o TARGET | head -n 1)
	[[ -n $mount && -w $mount ]] || unavailable "needs a writable cgroup v2"
	CGROUP=$(mktemp -d "$mount/flametap-test.XXXXXX")
	echo "$CGROUP" >>"$(scratch)/.cgroups"
}

# start_in CGROUP COMMAND...: like start.
start_in() {
	# shellcheck disable=SC2016
	start sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$@"
	eventually grep -qx "$PID" "$1/cgroup.procs"
}

remove_cgroups() {
	local list cgroup
	list=$(scratch)/.cgroups
	[[ -e $list ]] || return 0
	while read -r cgroup; do
		eventually find "$cgroup" -depth -type d -delete 2>/dev/null
	done <"$list"
	rm "$list"
}

AS_NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# Moves to a folder that any user can reach and write, with copies of flametap and split. The checkout may be private.
open_to_all() {
	chmod o+x "$BATS_RUN_TMPDIR"
	chmod 777 .
	install -m 755 "$FLAMETAP" "$WORKLOADS/split" .
}

# assert_refused TEXT COMMAND...: it fails with one line on standard error, which holds TEXT.
# shellcheck disable=SC2154
assert_refused() {
	run -2 --separate-stderr "${@:2}"
	assert_equal "${#stderr_lines[@]}: ${stderr%%: *}" "1: flametap" || fail "$stderr" || return
	assert_contains "$stderr" "$1"
}

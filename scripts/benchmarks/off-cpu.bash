# What --mode off-cpu adds to a context switch, for the target and for a process that is not the target.
# shellcheck shell=bash disable=SC2016

build_release
build build/workloads/measures/waits
PING_PONG=(taskset -c 0 "$WORKLOADS/measures/waits" ping-pong 100000)

as_target() {
	"$FLAMETAP" record --mode off-cpu -o p.folded -- "${PING_PONG[@]}" 2>log
}

# The ping-pong starts once the recorded command has, and that command ends when the ping-pong closes the pipe.
as_bystander() {
	rm -f ready && mkfifo ready
	{ read -r _ <ready && "${PING_PONG[@]}"; } |
		"$FLAMETAP" record --mode off-cpu -o p.folded -- sh -c 'echo >ready; exec cat' 2>log
}

compare "A round trip through two pipes on one CPU (two switches)" 'microseconds' \
	"no profiler" '"${PING_PONG[@]}"' \
	"the target, $RELEASE" 'FLAMETAP=$RELEASED as_target' \
	"the target" as_target \
	"not the target" as_bystander

# What serve and record -a cost at 99 Hz over a busy mix, and how long the files take after Ctrl-C.
# shellcheck shell=bash disable=SC2016

build_timed_flametap
build_timed_release
export MIX=$ROOT/tests/workloads/cost/busy_mix WARM_UP=10 LENGTH=50

# Prints the process's CPU seconds so far, and those of its BPF programs.
cpu_seconds() {
	cat "/proc/$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%f ", sum / 1e9 }'
	bpf_seconds "$1"
}

# Peak resident MiB, plus the maps that are not mapped into it.
mebibytes() {
	cat "/proc/$1/status" "/proc/$1"/fdinfo/* | awk '$1 == "VmHWM:" { sum += $2 * 1024 } $1 == "map_type:" { type = $2 }
		$1 == "prog_type:" { type = 27 } $1 == "memlock:" && type != 27 { sum += $2 } END { print sum / 2^20 }'
}

# interrupt PID: prints the seconds from SIGINT to its end.
interrupt() {
	local start=$EPOCHREALTIME
	kill -INT "$1"
	wait "$1" || true
	echo "$start $EPOCHREALTIME" | awk '{ print $2 - $1 }'
}

watch_flametap() {
	local before after memory pid first_pid most started
	"$MIX" 1000 &
	[[ -z ${RUNTIMES:-} ]] || "$RUNTIMES" 1000 &
	"${TIMED_BUILD:-timed}/flametap" "$@" 2>log &
	pid=$!
	sleep "$WARM_UP"
	before=$(cpu_seconds $pid)
	# Over a short span, since PIDs wrap.
	first_pid=$(</proc/sys/kernel/ns_last_pid)
	sleep 5
	most=$(</proc/sys/kernel/pid_max)
	started=$((($(</proc/sys/kernel/ns_last_pid) - first_pid + most) % most / 5))
	sleep $((LENGTH - 5))
	after=$(cpu_seconds $pid)
	memory=$(mebibytes $pid)
	interrupt $pid >stop
	echo "$before $after" | awk -v all=$((LENGTH * $(nproc))) -v rest="$memory $started" \
		'{ print 100 * ($3 - $1 + $4 - $2) / all, 100 * ($4 - $2) / all, rest }'
}

# perf is given the mix as its command, since its -a would look beyond the namespace.
watch_perf() {
	perf record -q -N -F 99 --call-graph dwarf -o perf.data "$MIX" 1000 &
	sleep $((WARM_UP + LENGTH))
	interrupt $! >stop
}

# In a PID namespace of its own, whose end also ends the mix.
apart() {
	unshare --pid --fork --mount-proc --kill-child bash -mc "$*" 2>>log
}

stop_of_perf() {
	apart watch_perf
	echo "$(<stop) $(measure 'DEBUGINFOD_URLS= perf script --no-inline >perf.txt')" | awk '{ print $1 + $2 }'
}

record_all() {
	apart watch_flametap record -a && cat stop >>stops
}

export -f bpf_seconds cpu_seconds mebibytes interrupt watch_flametap watch_perf
RUNS=$((RUNS < 3 ? RUNS : 3))

compare 'From the 10th to the 60th second' '% of machine,% in BPF,peak MiB,processes/s' \
	"record -a, $RELEASE" 'TIMED_BUILD=timed-release apart watch_flametap record -a' \
	'record -a' record_all \
	'record -a, with runtimes' 'RUNTIMES=${MIX%/*}/busy_runtimes apart watch_flametap record -a' \
	'serve -a' 'apart watch_flametap serve -a --listen 127.0.0.1:0'
compare 'From Ctrl-C to finished files, after 60 s' 'wall s' \
	'perf, dwarf' stop_of_perf \
	flametap 'median <stops'

# The cost of Python stacks with their native frames, beside py-spy record --native.
# shellcheck shell=bash disable=SC2016

build_timed_flametap
build_timed_release
export PYTHONDONTWRITEBYTECODE=1 WORK="/usr/bin/python3 $ROOT/tests/workloads/runtimes/fixed_work.py work.times"

# cost COMMAND: the work's wall and CPU seconds, which include the time in BPF, and the CPU seconds beyond the work's.
cost() {
	rm -f work.times
	echo "$(measure "$1") $(<work.times)" | awk '{ print $4, $5, $2 - $5 }'
}

# py-spy may report a failure when it finds that the command has ended.
py_spy() {
	cost '"$CONDA/py-spy/bin/py-spy" record --native -f raw -o p.txt -r '"$1"' -- $WORK || test -s p.txt'
}

[[ -x $CONDA/py-spy/bin/py-spy ]] || die "this case needs py-spy: run scripts/install-packages conda"
for rate in 99 999; do
	compare "A fixed job, 30 functions deep, at $rate Hz" "job wall s,job CPU s,profiler CPU s" \
		'py-spy --native' "py_spy $rate" \
		flametap "cost '\"\$FLAMETAP\" record -F $rate -o p.folded -- \$WORK'" \
		'no profiler' "cost '\$WORK'"
done

# bpf_microseconds FOLDER PYTHON
bpf_microseconds() {
	export -f bpf_seconds
	"$1/flametap" record -o p.folded -- bash -c '"$0" "$1" work.times; bpf_seconds $PPID' \
		"$2" "$ROOT/tests/workloads/runtimes/fixed_work.py" 2>log >seconds
	awk -v seconds="$(<seconds)" '{ sum += $NF } END { print seconds / sum * 1e6 }' p.folded
}

for python in /usr/bin/python3 "$CONDA"/python3.1[234]/bin/python3; do
	[[ -x $python ]] || continue
	compare "In BPF for each sample, $("$python" -V)" 'mean us' \
		"$RELEASE" "bpf_microseconds timed-release $python" \
		flametap "bpf_microseconds timed $python"
done

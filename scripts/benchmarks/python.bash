# The cost of Python stacks with their native frames, beside py-spy record --native.
# shellcheck shell=bash disable=SC2016

build build/workloads/cost/with_bpf_times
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

# The program runs for other processes too, so this wants a quiet machine.
bpf_microseconds() {
	"$WORKLOADS/cost/with_bpf_times" "$FLAMETAP" record -o p.folded -- \
		sh -c '"$0" "$1" work.times; cat /proc/$PPID/fdinfo/* >programs' \
		"$1" "$ROOT/tests/workloads/runtimes/fixed_work.py" 2>log
	awk '$1 == "run_time_ns:" { sum += $2 } END { printf "%s ", sum }' programs
	awk '{ sum += $NF } END { print sum }' p.folded
}

for python in /usr/bin/python3 "$CONDA"/python3.1[234]/bin/python3; do
	[[ -x $python ]] || continue
	figure "Microseconds in BPF for each sample, $("$python" -V)" \
		"$(bpf_microseconds "$python" | awk '{ printf "%.1f", $1 / $2 / 1000 }')"
done

# From the end of a recording to the finished file, for a large C++ program with debug information.
# shellcheck shell=bash

# after_end COMMAND: prints the seconds from the program's end to the command's, and its own CPU seconds and peak MiB.
after_end() {
	local times
	times=$(measure "$1")
	echo "$EPOCHREALTIME $(<ended) $times" | awk '{ print $1 - $2, $5 - $3, $6 }'
}

# with_flametap HZ SECONDS UNITS
with_flametap() {
	after_end "\"\$FLAMETAP\" record -F $1 -o p.json -- ./large $2 $3"
}

# The time of perf script alone.
with_perf() {
	perf record -q -N -F 999 --call-graph dwarf -o perf.data ./large 0.5 "$UNITS" >/dev/null
	measure 'DEBUGINFOD_URLS= perf script -i perf.data --inline >perf.txt'
}

build build/flametap
build_large_program
figure 'Size of the program, MiB' $(($(stat -c %s large) >> 20))
# One run of perf can take a minute. It does not wait for its addr2line children, so its CPU time and memory are too low.
RUNS=1 compare 'After 0.5 s at 999 Hz, one run' 'wall s,CPU s,peak MiB' \
	'perf script --inline' with_perf \
	flametap "with_flametap 999 0.5 $UNITS"
# Runs of under two seconds leave all the naming for the end.
compare 'flametap, with more samples and with more code' 'wall s,CPU s,peak MiB' \
	'750 samples in 1 unit' 'with_flametap 499 1.5 1' \
	'7,500 samples in 1 unit' 'with_flametap 4999 1.5 1' \
	"7,500 samples in $UNITS units" "with_flametap 4999 1.5 $UNITS"

# What one sample costs, 30 frames deep at 4,999 Hz: how long it holds the thread, and the time in BPF.
# shellcheck shell=bash

HERE=$ROOT/scripts/benchmarks
TIMED="clang -include $HERE/timed.bpf.h"

# The baseline needs frame pointers to see the same stack. Both copies of the workload are named gap.
mkdir framed
cc -O2 -iquote "$ROOT" -fomit-frame-pointer -o gap "$HERE/gap.c"
cc -O2 -iquote "$ROOT" -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -o framed/gap "$HERE/gap.c"
cc -O2 -D_GNU_SOURCE -o stackid "$HERE/stackid.c" -lbpf
$TIMED -target bpf -O2 -g -idirafter "/usr/include/$(cc -print-multiarch)" -c -o stackid.o "$HERE/stackid.bpf.c"

build_timed_flametap
build_timed_release

compare 'How long a sample holds the thread' 'median us' \
	'perf record' 'perf record -q -N -F 4999 -o perf.data ./gap 2' \
	'perf record -g' 'perf record -q -N -F 4999 -g -o perf.data ./gap 2' \
	'perf --call-graph dwarf' 'perf record -q -N -F 4999 --call-graph dwarf -o perf.data ./gap 2' \
	"$RELEASE" "'$RELEASED' record -F 4999 -o p.folded -- ./gap 2 2>log" \
	flametap "'$FLAMETAP' record -F 4999 -o p.folded -- ./gap 2 2>log"
compare 'Time in BPF' 'median us' \
	'bpf_get_stackid, 30 frames' "./stackid stackid.o 4999 $HERE/median_time framed/gap 2" \
	'bpf_get_stackid, broken stack' "./stackid stackid.o 4999 $HERE/median_time ./gap 2" \
	"$RELEASE" 'TIMED_BUILD=timed-release median_bpf_time ./gap 2' \
	flametap 'median_bpf_time ./gap 2'

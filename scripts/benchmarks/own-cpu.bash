# The profiler's own CPU time, from start to finished file, for two loops of g++ -O1 on <regex>, 10 s at 999 Hz.
# shellcheck shell=bash disable=SC2016

build_release
cat >work <<'SCRIPT'
compile() {
	while ((SECONDS < 10)); do g++ -O1 -c "$ROOT/tests/workloads/symbols/patterns.cpp" -o "$1.o"; done
}
TIMEFORMAT='%3U %3S'
{ time { compile a & compile b; wait; }; } 2>work.cpu
SCRIPT

# own_cost COMMAND FILE: its CPU seconds beyond the work's, those as a share of the work's, and the file's size.
own_cost() {
	echo "$(measure "$1") $(<work.cpu) $(stat -c %s "$2")" |
		awk '{ work = $4 + $5; print $2 - work, 100 * ($2 - work) / work, $6 / 2^20 }'
}

with_perf() {
	own_cost "perf record -q -N -F 999 $1 -o perf.data bash work && DEBUGINFOD_URLS= perf script --no-inline >perf.txt" perf.data
}

with_flametap() {
	own_cost "$1 record -o p.json -o p.svg -- bash work" p.json
}

compare 'Own cost' 'CPU s,% of the work,MiB on disk' \
	'perf, dwarf' 'with_perf "--call-graph dwarf"' \
	'perf -g' 'with_perf -g' \
	"$RELEASE" 'with_flametap "$RELEASED"' \
	flametap 'with_flametap "$FLAMETAP"' \
	'flametap, basic sampler' 'FLAMETAP_TEST_LIMITS=basic=1 with_flametap "$FLAMETAP"'

# Reading a perf.data with DWARF call graphs, of own-cpu's workload: two loops of g++ -O1 on <regex>, 10 s at 999 Hz.
# shellcheck shell=bash disable=SC2016

export ROOT HOME=$PWD DEBUGINFOD_URLS=
cat >work <<'SCRIPT'
compile() {
	while ((SECONDS < ${FLAMETAP_WORK_SECONDS:-10})); do g++ -O1 -c "$ROOT/tests/workloads/symbols/patterns.cpp" -o "$1.o"; done
}
compile a & compile b; wait
SCRIPT
perf record -q -F 999 --call-graph dwarf -o perf.data bash work

race "Reading $(($(stat -c %s perf.data) >> 20)) MiB of perf.data" \
	'perf script --no-inline' 'perf script --no-inline >perf.txt' \
	flametap '"$FLAMETAP" convert perf.data -o p.json'

# Both are judged by their outermost frame.
whole_stacks() {
	"$FLAMETAP" convert "$1" --metric samples -o - --format folded 2>/dev/null |
		awk '{ all += $NF } /^[^;]*;(_start|_dl_start_user|[_A-Z]*clone3?)[; ]/ { whole += $NF } END { print whole, "of", all }'
}
figure 'Whole stacks, perf' "$(whole_stacks perf.txt)"
figure 'Whole stacks, flametap' "$(whole_stacks perf.data)"

for seconds in 1 10; do
	perf record -q -F 4999 --call-graph dwarf -o "steady-$seconds.data" "$WORKLOADS/split" "$seconds"
done
race 'A steady workload' \
	"$(($(stat -c %s steady-1.data) >> 20)) MiB" '"$FLAMETAP" convert steady-1.data -o p.json' \
	"$(($(stat -c %s steady-10.data) >> 20)) MiB" '"$FLAMETAP" convert steady-10.data -o p.json'

# What a benchmark case can use.
#
# A case is scripts/benchmarks/NAME.bash, and its first line is a comment that says what it measures. It runs under
# `set -e` in an empty folder, $SCRATCH, with the paths of common.bash. For example:
#
#	build build/workloads/split
#	race "Convert 200 MB" \
#		flametap '"$FLAMETAP" convert big.json -o big.folded' \
#		python 'python3 load.py big.json'
# shellcheck shell=bash

# figure LABEL VALUE: prints a result that has no peer.
figure() {
	printf '%-60s %s\n' "$1" "$2"
}

# Reads numbers, one a line.
median() {
	sort -g | awk '{ value[NR] = $1 } END { print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'
}

# measure COMMAND: runs a line of shell, and prints its wall seconds, CPU seconds and peak MiB, children included.
measure() {
	local TIMEFORMAT='%3R %3U %3S'
	export ROOT BUILD FLAMETAP WORKLOADS SAMPLES NODE_BIN CONDA SCRATCH
	if ! { time /usr/bin/time -f %M -o "$SCRATCH/.peak" bash -ec "$1" >/dev/null 2>"$SCRATCH/.log"; } \
		2>"$SCRATCH/.times"; then
		cat "$SCRATCH/.log" >&2
		die "this failed: $1"
	fi
	paste "$SCRATCH/.times" "$SCRATCH/.peak" | awk '{ print $1, $2 + $3, $4 / 1024 }'
}

# race TITLE NAME COMMAND [NAME COMMAND]...: times lines of shell. Each runs in a new bash, so export any variable or
# function of the case that it uses. Ratios are to the first.
race() {
	take_turns measure "$1" 'wall s,CPU s,peak MiB' "${@:2}"
}

# compare TITLE 'COLUMN,COLUMN...' NAME COMMAND [NAME COMMAND]...: the same for commands or functions that measure
# for themselves, and print one line with a number for each column.
compare() {
	take_turns eval "$@"
}

take_turns() {
	local runner=$1 title=$2 columns names=() commands=() run i
	IFS=, read -ra columns <<<"$3"
	shift 3
	while (($#)); do
		: >"$SCRATCH/.results${#names[@]}"
		names+=("$1") commands+=("$2")
		shift 2
	done
	for ((run = 0; run < RUNS; run++)); do
		for i in "${!names[@]}"; do
			"$runner" "${commands[i]}" >>"$SCRATCH/.results$i"
		done
	done
	printf '\n%s\n  %-28s' "$title" ''
	printf ' %14s %8s' "${columns[0]}" ratio
	for i in "${columns[@]:1}"; do
		printf ' %14s %8s' "$i" ratio
	done
	echo
	for i in "${!names[@]}"; do
		print_row "${names[i]}" "$i" "${#columns[@]}"
	done
}

column_median() {
	awk -v column="$2" '{ print $column }' "$SCRATCH/.results$1" | median
}

print_row() {
	local column
	printf '  %-28s' "$1"
	for ((column = 1; column <= $3; column++)); do
		awk -v own="$(column_median "$2" "$column")" -v first="$(column_median 0 "$column")" \
			'BEGIN { printf " %14.3f %8s", own, first ? sprintf("%.3fx", own / first) : "-" }'
	done
	echo
}

# Builds the first release, as a peer, and sets $RELEASED to its program.
RELEASE=2dde090
build_release() {
	export RELEASED=$CACHE/release-$RELEASE/build/flametap
	once "$CACHE/release-$RELEASE" unpack_release
}

unpack_release() {
	mkdir "$1" && git -C "$ROOT" archive "$RELEASE" | tar -x -C "$1" && ROOT=$1 build build/flametap
}

# build_timed CHECKOUT FOLDER: makes FOLDER/flametap, whose BPF programs time themselves: see benchmarks/timed.bpf.h.
build_timed() {
	mkdir "$2"
	cp -a "$1/build/release" "$2/"
	find "$2" -name program.o -delete
	ROOT=$1 build BUILD="$PWD/$2" CLANG="clang -include $1/scripts/benchmarks/timed.bpf.h" "$PWD/$2/flametap"
}

build_timed_flametap() {
	build_timed "$ROOT" timed
}

build_timed_release() {
	build_release
	build_timed "${RELEASED%/build/*}" timed-release
}

UNITS=48

# Makes ./large. Each unit is a copy of one object file with all its symbols made local, so the linker merges nothing.
build_large_program() {
	local i
	g++ -O2 -g -c "$ROOT/tests/workloads/symbols/patterns.cpp" -fno-gnu-unique -o compiled.o
	ld -r --force-group-allocation compiled.o -o unit.o
	for ((i = 0; i < UNITS; i++)); do
		objcopy --redefine-sym "work=work$i" --keep-global-symbol "work$i" unit.o "unit$i.o"
	done
	cat >main.c <<-SOURCE
		#include <stdio.h>
		#include <stdlib.h>
		#include <time.h>
		$(seq -f 'size_t work%g(int);' 0 $((UNITS - 1)))
		static size_t (*const units[])(int) = { $(seq -f 'work%g,' 0 $((UNITS - 1))) };
		int main(int argc, char **argv)
		{
			struct timespec now;
			for (int i = 0; clock() < atof(argv[1]) * CLOCKS_PER_SEC; i++)
				units[i % atoi(argv[2])](i);
			clock_gettime(CLOCK_REALTIME, &now);
			fprintf(fopen("ended", "w"), "%ld.%09ld %f\n", now.tv_sec, now.tv_nsec, 1.0 * clock() / CLOCKS_PER_SEC);
		}
	SOURCE
	gcc -O2 -g main.c unit[0-9]*.o -lstdc++ -o large
}

# bpf_seconds PID: the time that the BPF programs of a timed flametap have taken so far.
bpf_seconds() {
	bpftool -j map dump id "$(grep -l '^max_entries:.11$' "/proc/$1"/fdinfo/* | xargs sed -n 's/^map_id:.//p' |
		sort -n | head -1)" | jq '.[0].formatted.value / 1e9'
}

# median_bpf_time COMMAND...: the microseconds that a timed flametap spends in BPF on a sample of it, at 4,999 Hz.
median_bpf_time() {
	"${TIMED_BUILD:-timed}/flametap" record -F 4999 -o p.folded -- "$ROOT/scripts/benchmarks/median_time" "$@" 2>log
}

# reach TITLE MODULE UNNAMED: for p.json, the share of whole stacks, and of a runtime's frames that have a name. Those
# that have none match the regular expression UNNAMED.
reach() {
	figure "$1" "$(jq -r --arg runtime "$2" --arg unnamed "$3" '.flametap as $info
		| (.shared.frames | map(if .name | test($unnamed) then 0 elif .module == $runtime then 1 else null end)) as $named
		| def percent: . * 10000 | floor / 100;
		reduce (.profiles[] | [.samples, .weights] | transpose[] | .[1] as $weight | $named[.[0][]] | values | [., $weight])
			as [$is, $weight] ([0, 0]; [.[0] + $is * $weight, .[1] + $weight])
		| "\(1 - ([$info.incomplete[].count] | add // 0) / $info.user_stacks | percent)% of \($info.user_stacks) whole, "
		+ "\(.[0] / .[1] | percent)% of frames named"' p.json)"
}

# watch_memory TITLE COMMAND...: records it, and prints flametap's resident MiB at each tenth of $LONG_SECONDS.
# A profile grows with its distinct stacks, so each is written out after 20 s.
LONG_SECONDS=${FLAMETAP_LONG_SECONDS:-600}
watch_memory() {
	local tenth sizes=
	"$FLAMETAP" record -F 999 --every 20s --keep 1 -o %H%M%S.folded -- "${@:2}" >/dev/null 2>log &
	for ((tenth = 0; tenth < 10; tenth++)); do
		sleep $((LONG_SECONDS / 10))
		sizes+=$(awk '/^VmRSS/ { printf "%.1f ", $2 / 1024 }' "/proc/$!/status")
	done
	pkill -P $!
	wait $! || true
	figure "$1" "$sizes"
}

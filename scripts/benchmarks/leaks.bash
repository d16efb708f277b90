# What --leaks finds held at the exit of real programs, and what it costs them, beside heaptrack and valgrind.
# shellcheck shell=bash disable=SC2016

# Each of these prints the CPU seconds of the program and its profiler, and the MB that the heap holds at the end.
# The peers leave out mmap.
timed() {
	local TIMEFORMAT='%3U %3S'
	{ time "$@" >out 2>log; } 2>&1 | awk '{ printf "%s ", $1 + $2 }'
}

alone() {
	timed "${JOB[@]}"
	echo 0
}

with_flametap() {
	timed "$FLAMETAP" record --leaks -o p.folded -- "${JOB[@]}"
	awk '!/;mmap(64)? [0-9]+$/ { sum += $NF } END { print sum / 1e6 }' p.folded
}

with_heaptrack() {
	rm -f heap.*
	timed heaptrack -o heap "${JOB[@]}"
	heaptrack_print heap.* | awk '/^total memory leaked/ { print $4 * ($4 ~ /G/ ? 1e3 : $4 ~ /M/ ? 1 : $4 ~ /K/ ? 1e-3 : 1e-6) }'
}

with_valgrind() {
	timed valgrind "${JOB[@]}"
	awk '/in use at exit/ { gsub(",", ""); print $6 / 1e6 }' log
}

job() {
	local peers=(heaptrack with_heaptrack)
	JOB=("${@:2}")
	! command -v valgrind >/dev/null || peers+=(valgrind with_valgrind)
	compare "$1" 'CPU s,held MB' "${peers[@]}" flametap with_flametap 'no profiler' alone
}

job "perl fills a hash with 200,000 strings" \
	perl -e '$h{$_} = "x" x ($_ % 300) for 1 .. 200000; delete $h{$_ * 2} for 1 .. 50000'
job "gcc's cc1 compiles a file" \
	"$(gcc -print-prog-name=cc1)" -quiet -O2 -imultiarch "$(gcc -print-multiarch)" -iquote "$ROOT" -D_GNU_SOURCE \
	"$ROOT/tests/workloads/measures/waits.c" -o waits.s

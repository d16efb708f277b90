# How flametap's own CPU time and memory grow when one thing in a recording is ten times as large.
# shellcheck shell=bash

build build/workloads/split build/workloads/paths build/workloads/crowd

# own ARGUMENT...: prints the CPU seconds and peak MiB that the summary states.
own() {
	rm -rf work && mkdir work
	(cd work && "$FLAMETAP" record -o p.json -o p.svg "$@" 2>&1 >/dev/null) | awk '/^flametap itself used/ {
		print $4 / ($5 == "ms" ? 1000 : 1), $12 * ($13 == "GiB" ? 1024 : 1) }'
}

# grow WHAT USUAL TENFOLD ARGUMENT...
grow() {
	compare "Ten times the $1" 'CPU s,peak MiB' "$2" "own ${*:4} $2" "$3" "own ${*:4} $3"
}

grow 'samples: seconds of the same work at 4,999 Hz' 2 20 -F 4999 -- "$WORKLOADS/split"
grow 'distinct stacks' 6000 60000 -F 4999 -- "$WORKLOADS/paths"
grow processes 2000 20000 -- "$WORKLOADS/crowd" processes
grow threads 500 5000 -F 4999 -- "$WORKLOADS/crowd" threads
grow 'distinct binaries' 200 2000 -- "$WORKLOADS/crowd" binaries

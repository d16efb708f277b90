# The share of stacks that reach their entry point, and what that costs, beside perf's two ways, at 999 Hz.
# shellcheck shell=bash

UNWIND=$WORKLOADS/unwind
build build/flametap build/workloads/unwind/{frames-pie,library.so,go,sorter}

# workload NAME LINE: a line of shell that takes a second or two. Its output is dropped.
workload() {
	printf '%s\n' "exec >/dev/null 2>&1" "$2" >work.sh
	compare "$1" 'whole %,own CPU s,on disk MiB' \
		flametap with_flametap \
		'perf record -g' 'with_perf -g' \
		'perf --call-graph dwarf' 'with_perf --call-graph=dwarf'
}

# own_cpu LINE: the CPU seconds of a line that runs WORK, less those of the workload.
WORK='/usr/bin/time -f "%U %S" -o work.time bash work.sh'
own_cpu() {
	local times
	times=$(measure "$1")
	echo "$times $(tail -n 1 work.time)" | awk '{ print $2 - $4 - $5 }'
}

mebibytes() {
	stat -c %s "$1" | awk '{ print $1 / 1048576 }'
}

with_flametap() {
	local cpu
	cpu=$(own_cpu "\"\$FLAMETAP\" record -F 999 -o p.json -- $WORK")
	echo "$(jq '.flametap | 100 - 100 * ([.incomplete[].count] | add // 0) / .user_stacks' p.json) $cpu $(mebibytes p.json)"
}

# perf does not say whether a stack is whole. It counts as whole if any of its three outermost frames is one that lies
# just inside an entry point, since a stripped program's _start has no name. Stacks that lie all in the kernel are left
# out. An address of all ones is where perf's unwinder gave up.
with_perf() {
	local cpu
	cpu=$(own_cpu "perf record -q -N -F 999 $1 -o perf.data $WORK
		DEBUGINFOD_URLS= perf script -i perf.data --no-inline --max-stack 1024 -F comm,ip,sym >perf.txt")
	awk -v RS= -F '\n' -v rest="$cpu $(mebibytes perf.data)" '
		$NF ~ /^[ \t]*ffff[89a-f]/ && $NF !~ /ffffffffffffffff/ { next }
		{ stacks++ }
		$NF "\n" $(NF - 1) "\n" $(NF > 2 ? NF - 2 : 1) "\n" ~ ENTRY { whole++ }
		END { print 100 * whole / stacks, rest }
	' ENTRY=' (_start|_dl_start[a-z_]*|_dl_init|__libc_start_[a-z_]*main[^ ]*|start_thread|_*clone3?|runtime.(goexit|mstart|mcall|morestack|rt0_go)(.abi0)?)\n' perf.txt
}

head -c 6M "$(g++ -print-prog-name=cc1plus)" >input
printf '#include <regex>\nint main(int, char **v) { return std::regex_match(v[0], std::regex(v[1])); }\n' >regex.cpp

workload 'xz -T2' 'xz -T2 -3 --block-size=1MiB <input'
workload sqlite3 "sqlite3 :memory: 'create table t as with recursive n(i) as (select 1 union all select i + 1 from n
	limit 800000) select i, hex(randomblob(16)) as h from n; create index by_h on t(h)'"
workload python3 "/usr/bin/python3 -c 'import json, zlib
for i in range(150): zlib.compress(json.dumps(sorted(map(str, range(15000)))).encode())'"
workload 'openssl speed sha256' 'openssl speed -seconds 1 -bytes 1024 sha256'
workload Rust "'$UNWIND/sorter' 400"
workload Go "'$UNWIND/go' 1.5"
workload 'g++ -O1' 'g++ -O1 -c regex.cpp'
workload 'make -j2, part of this project' "rm -rf objects; cd '$ROOT'; make -j2 CC=gcc GENERATED= BUILD='$PWD/objects' \
	\$(ls userspace/profile/*.c | sed 's,^,$PWD/objects/release/,; s/c\$/o/')"
workload '300 processes of 5 ms' "for i in {1..300}; do '$UNWIND/frames-pie' 0.004 leaf; done"
workload 'A recursion 900 deep' "'$UNWIND/frames-pie' 1 recursion 900"
workload 'A frame of 256 KB' "'$UNWIND/frames-pie' 1 big_frame"

"$FLAMETAP" record -F 999 -o p.json -- "$UNWIND/frames-pie" 10 realigned 2>log
echo
figure 'Samples copied in a process that runs for 10 s, %' "$(jq '.flametap | 100 * (.copied // 0) / .user_stacks' p.json)"

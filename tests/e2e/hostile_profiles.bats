#!/usr/bin/env bats
# Profiles that are past the limits, and memory that runs out.
# shellcheck disable=SC2030,SC2031

load helpers

OURS=$BATS_TEST_DIRNAME/../data/version-1

# repeat TEXT COUNT
repeat() {
	yes "$1" | head -n "$2" | tr -d '\n'
}

# fill CHARACTER MEGABYTES
fill() {
	head -c "$2M" /dev/zero | tr '\0' "$1"
}

# capped COMMAND...: with 400 MB of memory, 256 KB of stack and 5 seconds of CPU time.
capped() (
	ulimit -v 400000 -s 256 -t 5
	"$@"
)

# refused MESSAGE: for the profile on standard input.
refused() {
	run -2 capped "$FLAMETAP" convert - -o p.json
	assert_contains "$output" "$1"
}

# bomb START CHARACTER: a few megabytes of gzip that unpack to START and then 4 GB.
bomb() {
	printf '%b' "$1" | gzip
	fill "$2" 16 | gzip >member.gz
	yes member.gz | head -n 256 | xargs cat
}

@test "gzip bombs are refused quickly, whatever they start as" {
	refused 'binary data of an unknown kind' < <(bomb '' '\0')
	refused 'gzip bomb' < <(bomb 'a;b 1\n' '\n')
	refused 'gzip bomb' < <(bomb '\x32\x00\x32\x00\x32\x00' '\110')
	refused 'longer than the limit' < <(bomb '{"profiles":' ' ')
}

@test "50 MB of [ is refused quickly, wherever it stands" {
	refused 'JSON array' < <(fill '[' 50)
	refused 'nests deeper than the limit of 40000' < <(printf '{"x":' && fill '[' 50)
	refused '"profiles" must be an object' < <(printf '{"profiles":' && fill '[' 50)
	refused 'nests deeper' < <(printf '{"head":{"functionName":"f",' && repeat '"children":[{' 30000)
}

@test "a line, a name or a string past its limit is refused" {
	refused 'line 2 is longer than the limit of 16 MiB' < <(echo 'a 1' && fill x 50)
	refused 'line 2: a name is longer than the limit of 1 MiB' < <(echo 'a 1' && fill x 2 && echo ' 1')
	refused 'longer than the limit of 4 MiB' < <(printf '{"profiles":[],"x":"' && fill x 50)
}

@test "a stack past the limit is refused in every format" {
	local message='deeper than the limit of 16384 frames'
	refused "$message" < <(repeat 'f;' 16384 && echo 'g 1')
	refused "$message" < <(echo 'x 1 1.0: cycles:' && yes $'\t10 f (/x)' | head -n 16385)
	refused "$message" < <(printf '{"profiles":[{"samples":[[' && repeat 0, 16384 && echo '0]]}]}')
	refused "$message" < <(printf '{"profiles":[{"events":[' && repeat '{"type":"O","at":0,"frame":0},' 16385)
	refused "$message" < <(printf '[' && repeat '{"ph":"B","ts":0,"name":"f"},' 16385)
	refused "$message" < <(printf '{"samples":[16386],"nodes":[{"id":0,"callFrame":{"functionName":"f"}}' &&
		seq 16386 | awk '{ printf ",{\"id\":%d,\"parent\":%d}", $1, $1 - 1 } END { print "]}" }')
}

@test "the deepest stack goes through every writer on a small stack of our own" {
	seq 16384 | paste -sd ';' | sed 's/$/ 1/' >deep.folded
	capped "$FLAMETAP" convert deep.folded -o p.json -o p.pb.gz -o p.landmarks.json -o p.svg -o p.html \
		-o p.firefox.json -o p.trace
	capped "$FLAMETAP" convert p.json p.pb.gz p.firefox.json p.trace -o p.folded
	assert_equal "$(<p.folded)" "$(sed 's/1$/4/' deep.folded)"
}

@test "a small file that implies very many deep stacks is refused quickly, or written compactly" {
	local message='limit of 8 frames for each byte'
	refused "$message" < <(printf '{"samples":[%s],"nodes":[{"id":0,"callFrame":{"functionName":"f"}}' "$(seq -s, 16000)" &&
		seq 16000 | awk '{ printf ",{\"id\":%d,\"parent\":%d}", $1, $1 - 1 } END { print "]}" }')
	refused "$message" < <(printf '{"profiles":[{"events":[' && seq 16000 | sed 's/.*/{"type":"O","at":&,"frame":0},/')
	{ repeat 'f;' 16000 && echo 'g 400000'; } | capped "$FLAMETAP" convert - -o p.json
	assert_between "$(wc -c <p.json)" 1 200000
}

# writes_only_what_it_reads ARGUMENT...: for each format, convert either refuses or writes a file that opens cleanly.
writes_only_what_it_reads() {
	local file
	for file in p.json p.pb.gz p.folded; do
		rm -f "$file"
		run "$FLAMETAP" convert "$@" -o "$file"
		assert_matches "$status $output" '^(0 .*wrote|2 .*limit|2 .*(within 1e60|read it back))'
		((status == 0)) || continue
		run -0 "$FLAMETAP" convert "$file" -o again.landmarks.json
		assert_equal "$output" 'flametap: wrote again.landmarks.json'
	done
}

@test "whatever convert writes it reads, though sums, groups and escapes take a profile past a limit" {
	local weight
	for weight in 1e30 9.99e59 1e60; do
		printf 'a %s\na %s\nb 1\n' "$weight" "$weight" >in.folded
		writes_only_what_it_reads in.folded
		echo '{"shared":{"frames":[{"name":"a"}]},"profiles":[{"type":"sampled","unit":"seconds","samples":[[0]],"weights":['$weight']}]}' >in.json
		writes_only_what_it_reads in.json
		writes_only_what_it_reads in.json in.json
	done
	{ echo 'a 1' && repeat $'\1' 1000000 && echo 'x 1'; } >in.folded
	writes_only_what_it_reads in.folded
	{ echo 'x 1 1.0: cycles:' && yes $'\t10 f (/x)' | head -n 16384; } >in.perf
	writes_only_what_it_reads in.perf
	writes_only_what_it_reads in.perf --group-by all
	# 80 MB of equal samples, which gzip could pack to a thousandth.
	{ repeat 'f;' 99 && echo 'f 400000'; } | "$FLAMETAP" convert - -o p.json.gz
	"$FLAMETAP" convert p.json.gz -o p.folded
	assert_samples p.folded '' 400000 400000
}

@test "escape sequences in a file do not reach the terminal" {
	run -0 "$FLAMETAP" convert - -o - --format folded <<<$'x\e[2J 1 1.0: a:\n\t1 f\e[2J (/x)\nx 1 1.0: \e[2J:'
	assert_contains "$output" 'f\x1b[2J'
	refute_contains "$output" $'\e'
}

# Each run gives the right answer, or status 2 and a message.
fail_each_allocation() {
	mkdir runs
	cd runs || return
	LD_PRELOAD=$WORKLOADS/failing_malloc.so "$FLAMETAP" "$@" >statuses
	assert_equal "$(head -n 1 statuses)" '0 0'
	assert_between "$(grep -c ' 2$' statuses)" 100 1e9
	assert_equal "$(grep -v ' [02]$' statuses)" ''
	assert_equal "$(awk '$2 == 2 { print $1 ".err" }' statuses | xargs grep -L '^flametap: ')" ''
	assert_equal "$(awk '$2 == 0 { print $1 ".out" }' statuses | xargs cksum | cut -d ' ' -f 1 | sort -u | wc -l)" 1
	assert_equal "$(find . -name '.flametap*')" ''
}

@test "convert survives the failure of each allocation" {
	local corpus=$ROOT/tests/fuzz/corpus
	fail_each_allocation convert "$OURS.pb.gz" "$corpus/perf_script/mixed" "$corpus/folded/utf-16" \
		"$corpus/cpuprofile/flat" -o - --format speedscope -o p.pb.gz -o p.landmarks.json -o p.folded -o p.svg -o p.html
}

@test "report survives the failure of each allocation" {
	fail_each_allocation report "$OURS.speedscope.json" --focus 'ma.n' --group-by name
}

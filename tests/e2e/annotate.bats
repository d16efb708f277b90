#!/usr/bin/env bats
# flametap annotate, checked against workloads' known shares, perf and objdump.
# shellcheck disable=SC2154

load helpers

# line_of FILE TEXT
line_of() {
	grep -n -F -m 1 "$2" "$1" | cut -d: -f1
}

# share PROFILE FN TEXT self|total [OPTION...]: of the line that holds TEXT, in percent.
share() {
	"$FLAMETAP" annotate "$1" "$2" --format json "${@:5}" |
		jq --arg text "$3" "[.lines[] | select(.text | contains(\$text)) | .$4_percent] | add // 0"
}

# An application of our own, with two loops in one function, whose source and binary a test may change.
make_app() {
	mkdir -p src
	cat >src/app.c <<-'END'
		#include <stdlib.h>
		volatile unsigned long sink = 7;

		__attribute__((noinline)) void work(long rounds)
		{
		    for (long i = 0; i < rounds; i++)
		        sink = 1234567891234567UL / (sink | 1); /* divides */
		    for (long i = 0; i < rounds; i++)
		        sink = sink * sink + i; /* multiplies */
		}

		int main(int argc, char **argv)
		{
		    work(atol(argv[1]));
		}
	END
	touch -d '1 minute ago' src/app.c
	gcc -O1 -g "$@" -o app "$PWD/src/app.c"
}

@test "each call's line has its true share, from a recording without --lines, in every format with addresses" {
	needs_bpf
	"$FLAMETAP" record -o p.json -o p.pb.gz -o p.otlp -o p.folded -- "$WORKLOADS/split" 0.7
	all=$(samples p.folded ';run(;|$)')
	for file in p.json p.pb.gz p.otlp; do
		for name in sixty thirty ten; do
			assert_near "$(share $file run "$name(round);" total)" "$(($(samples p.folded ";run;$name(;|$)") * 100000 / all))e-3" 0.1
		done
	done
	assert_split p.folded
	run -0 "$FLAMETAP" annotate p.json run
	assert_matches "$output" "% +[0-9.]+ ms +$(line_of "$ROOT/tests/workloads/split.c" 'sixty(round);') {18}sixty\(round\);"
	assert_contains "$output" 'static void run(double seconds'
	refute_contains "$output" 'int main'
	assert_refused "did you mean 'sixty'" "$FLAMETAP" annotate p.json sixyt
	assert_refused 'has no addresses' "$FLAMETAP" annotate p.folded run
}

@test "an inlined function has its own lines and instructions, and is its caller's self time at the call" {
	needs_bpf
	"$FLAMETAP" record -o p.json -- "$WORKLOADS/symbols/layers-clang" 0.3
	assert_between "$(share p.json outer 'runs outer' self)" 90 100
	assert_between "$(share p.json middle 'runs middle' self)" 99 100
	assert_between "$(share p.json inner 'runs inner' self)" 99 100
	"$FLAMETAP" annotate p.json inner --asm --format json >inner.json
	assert_equal "$(jq .samples inner.json)" "$(jq .flametap.taken p.json)"
	assert_between "$(jq '.instructions | length' inner.json)" 3 6
	assert_near "$(jq '[.instructions[].self_percent] | add' inner.json)" 100 0.01
	assert_matches "$("$FLAMETAP" annotate p.json outer --asm)" '<clock_gettime@plt> +thread_cpu_seconds burn.h:'
}

@test "the shares of instructions are those of perf annotate, and their addresses objdump's" {
	needs_root
	needs perf gcc objdump
	make_app
	export HOME=$PWD DEBUGINFOD_URLS=
	perf record -q --no-bpf-event -e cpu-clock -F 2999 -o perf.data ./app 50000000
	perf annotate --stdio -i perf.data -s work 2>/dev/null |
		awk '$1 ~ /^[0-9.]+$/ && $2 == ":" && $3 ~ /^[0-9a-f]+:$/ { print "0x" substr($3, 1, length($3) - 1), $1 }' >perfs
	"$FLAMETAP" annotate perf.data work --asm --format json >ours.json
	jq -r '.instructions[] | "\(.address) \(.self_percent // 0)"' ours.json | paste perfs - |
		awk '$1 != $3 || ($2 - $4) ^ 2 > 0.0001 { print; bad = 1 } { hot += $2 > 0 } END { exit bad || hot < 3 }'
	# addr2line says which line each of perf's shares belongs to.
	expected=$(cut -d' ' -f1 perfs | addr2line -e app | paste - perfs |
		awk -v line="$(line_of src/app.c divides)" '$1 ~ ":" line "$" { sum += $NF } END { print sum }')
	assert_near "$(share perf.data work divides self)" "$expected" 0.5
}

# at_addresses PROGRAM FN ADDRESS...: a pprof profile with one sample at the first address, two at the next, and so on.
at_addresses() {
	local address count=0
	{
		echo "string_table: ['', 'samples', 'count', '$PWD/$1', '$(readelf -n "$1" | awk '/Build ID/ { print $3 }')', '$2']"
		echo 'sample_type { type: 1 unit: 2 } mapping { id: 1 filename: 3 build_id: 4 } function { id: 1 name: 5 }'
		for address in "${@:3}"; do
			count=$((count + 1))
			echo "location { id: $count mapping_id: 1 address: $address line { function_id: 1 } }"
			echo "sample { location_id: $count value: $count }"
		done
	} | protoc -I "$ROOT/userspace/formats/pprof" --encode=pprof.Profile pprof.proto
}

@test "x86-64 and arm64 are disassembled as LLVM does it, by the static build too, and past what Capstone lacks" {
	needs clang ld.lld llvm-objdump protoc
	cat >code.c <<-'END'
		__attribute__((noinline)) long callee(long n) { return n * 3; }
		long _start(long n)
		{
		    long sum = 0;
		    while (n-- > 0)
		        sum += callee(n) / (sum | 1);
		#ifdef __x86_64__
		    __asm__ volatile("vaddph 64(%%rax), %%zmm1, %%zmm2" ::: "memory");
		    __asm__ volatile("vpxorq (%%rdi,%%rdx), %%ymm17, %%ymm17" ::: "memory");
		#else
		    __asm__ volatile(".inst 0x25d8e3e0"); /* ptrue p0.d */
		#endif
		    return sum;
		}
	END
	for target in x86_64 aarch64; do
		clang --target=$target-linux-gnu -O1 -g -nostdlib -static -fuse-ld=lld -Wl,--build-id -o app code.c
		llvm-objdump -d --no-show-raw-insn --disassemble-symbols=_start app |
			awk '$1 ~ /^[0-9a-f]+:$/ { print "0x" substr($1, 1, length($1) - 1), $2 }' >expected
		at_addresses app _start "$(sed -n '3s/ .*//p' expected)" "$(sed -n '$s/ .*//p' expected)" >p.pb
		for program in "$FLAMETAP" "$BUILD/static/flametap"; do
			"$program" annotate p.pb _start --asm --format json >ours.json
			jq -r '.instructions[] | "\(.address) \(.text)"' ours.json | paste expected - |
				awk '$1 != $3 || ($2 != $4 && $2 !~ /vaddph|vpxorq|ptrue|unknown/) { print; bad = 1 } END { exit bad || NR < 12 }'
			assert_equal "$(jq -c '[.instructions[2, -1].self]' ours.json)" '[1,2]'
			assert_contains "$(jq -r '.instructions[].text' ours.json)" '<callee>'
			refute_contains "$(jq -r '.instructions[].text' ours.json)" '(%rdi, %xmm'
		done
	done
	refute_contains "$(ldd "$FLAMETAP")" capstone
}

@test "another build is refused, --debug-dir gives the old one, and a newer or moved source is noted" {
	needs_bpf
	needs gcc
	make_app
	"$FLAMETAP" record -o p.json -- ./app 30000000
	run -0 "$FLAMETAP" annotate p.json work
	refute_contains "$output" 'is newer'
	touch src/app.c
	assert_contains "$("$FLAMETAP" annotate p.json work)" 'app.c is newer than the binary'

	mkdir builds moved
	mv src moved/
	run -0 "$FLAMETAP" annotate p.json work
	assert_contains "$output" 'src/app.c is not here: --source-dir'
	expected=$(share p.json work divides self --source-dir moved)
	assert_between "$expected" 20 99
	# As an editor on Windows would save it.
	mkdir flat
	sed 's/$/\r/' moved/src/app.c | iconv -t UTF-16 >flat/app.c
	assert_equal "$(share p.json work 'divides */' self --source-dir flat)" "$expected"
	head -n 6 moved/src/app.c >flat/app.c
	assert_contains "$("$FLAMETAP" annotate p.json work --source-dir flat)" 'so it is not the source that was run'

	mv app builds/
	make_app -O2
	assert_refused 'is now another build' "$FLAMETAP" annotate p.json work
	assert_refused 'is now another build' "$FLAMETAP" annotate p.json work --asm
	assert_equal "$(share p.json work divides self --debug-dir builds --asm)" "$expected"
	objcopy --only-keep-debug builds/app
	assert_equal "$(share p.json work divides self --debug-dir builds)" "$expected"
	# A sample in the loader would have --debug-dir say first that it cannot name the loader's entry.
	"$FLAMETAP" convert p.json --focus '^work$' -o work.json
	mv work.json p.json
	assert_refused 'lacks its code' "$FLAMETAP" annotate p.json work --debug-dir builds --asm
	assert_refused 'cannot use --source-dir' "$FLAMETAP" annotate p.json work --source-dir nowhere
}

@test "a program with no build ID is used only if it has not changed since" {
	needs_bpf
	needs gcc
	make_app -Wl,--build-id=none
	"$FLAMETAP" record -o p.json -- ./app 30000000
	assert_between "$(share p.json work divides self)" 20 99
	make_app -Wl,--build-id=none -O2
	assert_refused 'has no build ID' "$FLAMETAP" annotate p.json work
}

make_script() {
	cat >app.py <<-'END'
		import time

		def burn(seconds):
		    end = time.thread_time() + seconds
		    while time.thread_time() < end:
		        pass

		def descend(depth):
		    if depth:
		        return descend(depth - 1)  # recurses
		    burn(0.3)  # most </script>
		    burn(0.1)  # least

		descend(5)
	END
}

@test "interpreted code has its lines with --lines, and recursion counts once" {
	needs_bpf
	make_script
	"$FLAMETAP" record --lines -o p.json -- /usr/bin/python3 app.py
	assert_near "$(share p.json descend most total)" 75 12
	assert_near "$(share p.json descend recurses total)" 100 0.01
	refute_contains "$("$FLAMETAP" annotate p.json descend)" 'descend(5)'
	assert_refused 'its code was in no file' "$FLAMETAP" annotate p.json descend --asm
	"$FLAMETAP" record -o p.json -- /usr/bin/python3 app.py
	assert_refused 'record it with --lines' "$FLAMETAP" annotate p.json descend
}

@test "a Java method is found by its package, and shown from its declaration to its end" {
	needs_bpf
	needs javac java
	mkdir -p src/com/shop
	cat >src/com/shop/App.java <<-'END'
		package com.shop;
		public class App {
		    static long work(long n) {
		        long sum = 0;
		        for (long i = 1; i < n; i++)
		            sum += Long.toString(i).hashCode();
		        return sum;
		    }
		    public static void main(String[] words) { work(5000000); }
		}
	END
	javac -d classes src/com/shop/App.java
	"$FLAMETAP" record --lines -o p.json -- java -cp classes com.shop.App
	"$FLAMETAP" annotate p.json com.shop.App.work --source-dir src --format json >lines.json
	assert_equal "$(jq -c '[.lines[].line | values]' lines.json)" '[3,4,5,6,7,8]'
	assert_equal "$(jq '.lines | max_by(.total) | .line' lines.json)" 6
}

@test "record --with-source embeds a script's lines, but not those of a file that is private to root" {
	needs_bpf
	make_script
	chmod 644 app.py
	"$FLAMETAP" record --with-source -o p.html -o p.json -- /usr/bin/python3 app.py
	sed -n 's|^<script id="source"[^>]*>\(.*\)</script>$|\1|p' p.html >source.json
	assert_near "$(jq '.[] | select(.name == "descend") | 100 * (.lines[] | select(.[3] | contains("most </script>")) | .[2]) / .total' source.json)" 75 12
	chmod 600 app.py
	run -0 "$FLAMETAP" convert p.json --with-source -o p.html
	assert_contains "$output" 'not everyone may read it'
	run -1 grep -F 'thread_time() + seconds' p.html
	assert_refused 'goes with an HTML page' "$FLAMETAP" convert p.json --with-source -o p.svg
}

#!/usr/bin/env bats
# The names, files and lines of chosen addresses.

load helpers
load symbols

LIBC=/lib/x86_64-linux-gnu/libc.so.6

# agrees_with_llvm FILE FILE_WITH_SYMBOLS
agrees_with_llvm() {
	needs llvm-symbolizer python3
	run -0 python3 "$ROOT/tests/workloads/symbols/compare.py" "$PROGRAMS/symbolize" "$1" "$2" 10000
	assert_matches "$output" '^compared 10000 inlined [0-9]{4} lines [0-9]{4,5} different 0$'
}

libc_debug_file() {
	local id
	id=$(build_id_of "$LIBC")
	LIBC_DEBUG=/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
	[[ -e $LIBC_DEBUG ]] || unavailable "needs libc6-dbg"
}

# The stubs that objdump can name, as "ADDRESS NAME".
stubs_of() {
	objdump -d "$1" | sed -nE 's/^0*([0-9a-f]+) <([a-z_]+)[@$]plt>:$/\1 \2@plt/p'
}

@test "10,000 addresses of libc agree with llvm-symbolizer" {
	libc_debug_file
	agrees_with_llvm "$LIBC" "$LIBC_DEBUG"
}

@test "10,000 addresses of a C++ program agree with llvm-symbolizer, from GCC and from Clang" {
	agrees_with_llvm "$PROGRAMS/shapes" "$PROGRAMS/shapes"
	agrees_with_llvm "$PROGRAMS/shapes-clang" "$PROGRAMS/shapes-clang"
}

@test "10,000 addresses of a Rust program agree with llvm-symbolizer, and its names are demangled" {
	needs rustc
	rustc -O -g -o words "$ROOT/tests/workloads/symbols/words.rs"
	agrees_with_llvm words words
	assert_matches "$(name_of words 'tally5total')" '^words::tally::total(::<words::tally::Counter>)?$'
	assert_equal "$(name_of words 'Counter.*4next')" '<words::tally::Counter as core::iter::traits::iterator::Iterator>::next'
}

@test "inlined functions and lines are right for every layout and version of DWARF" {
	local variant
	for variant in pie fixed static static-pie gold lld mold narrow dwarf2 dwarf4 dwarf64 lto clang; do
		echo "$variant"
		assert_layers "$PROGRAMS/layers-$variant" "$(loop_of "$PROGRAMS/layers-$variant")"
	done
}

@test "by default a frame is a function at its declaration" {
	assert_matches "$(frames "$PROGRAMS/layers-pie" "$(loop_of "$PROGRAMS/layers-pie")")" \
		"^outer\|[^;]*\|0;middle\|[^;]*\|0;inner\|$LAYERS_SOURCE\|$(line_of "$LAYERS_SOURCE" 'declares inner')\|0$"
}

@test "--no-inline leaves the outer function, at the line of the inlined call" {
	assert_equal "$(frames "$PROGRAMS/layers-pie" "$(loop_of "$PROGRAMS/layers-pie")" --no-inline --lines)" \
		"outer|$LAYERS_SOURCE|$(line_of "$LAYERS_SOURCE" 'declares outer')|$(line_of "$LAYERS_SOURCE" 'runs outer')"
}

@test "split DWARF gives the function and the executing line" {
	assert_equal "$(frames "$PROGRAMS/layers-split" "$(loop_of "$PROGRAMS/layers-split")" --lines 2>&1)" \
		"outer|$LAYERS_SOURCE|0|$(line_of "$LAYERS_SOURCE" 'runs inner')"
}

@test "C++ names lose their parameter lists, and only those" {
	assert_equal "$(name_of "$PROGRAMS/shapes" 'ShapeIiEcl')" 'geometry::Shape<int>::operator()'
	assert_equal "$(name_of "$PROGRAMS/shapes" '5localEi')" 'geometry::(anonymous namespace)::local'
}

@test "--signatures keeps parameter lists and --no-demangle the raw name" {
	assert_equal "$(name_of "$PROGRAMS/shapes" '5localEi' --signatures)" 'geometry::(anonymous namespace)::local(int)'
	assert_equal "$(name_of "$PROGRAMS/shapes" '5localEi' --no-demangle)" _ZN8geometry12_GLOBAL__N_15localEi
}

@test "libc's functions have their public names, without versions" {
	local name address
	libc_debug_file
	for name in malloc free calloc realloc puts printf read write pthread_mutex_lock strtol fopen; do
		address=$(nm -D "$LIBC" | awk -v name="$name@@" 'index($3, name) == 1 { print $1 }')
		assert_equal "$(names "$LIBC" "$address" --no-inline)" "$name"
	done
}

@test "a cold piece and a clone are the same frame as their function" {
	local program=$PROGRAMS/oddities
	assert_equal "$(frames "$program" "$(address_of "$program" __hidden_name.cold)")" \
		"$(frames "$program" "$(address_of "$program" public_name)")"
	assert_equal "$(name_of "$program" '^__hidden_name[.]cold')" public_name
	assert_equal "$(name_of "$program" '^cloned[.](isra|constprop)')" cloned
}

@test "a symbol of size zero covers its function in the unwind table, and no other code" {
	local framed bare
	strip --strip-debug -o oddities "$PROGRAMS/oddities"
	framed=$(address_of oddities framed)
	bare=$(address_of oddities bare)
	assert_equal "$(names oddities "$(plus "$framed" 3)")" framed
	assert_equal "$(names oddities "$bare")" bare
	assert_equal "$(names oddities "$(plus "$bare" 2)")" "[oddities+0x$(plus "$bare" 2)]"
	assert_equal "$(names oddities "$(plus "$bare" 6)")" "[oddities+0x$(plus "$bare" 4)]"
}

@test "in a stripped program, addresses in one function share the frame of its start" {
	local variant start
	for variant in pie fixed static lld; do
		strip -o stripped "$PROGRAMS/layers-$variant"
		start=$(plus "$(address_of "$PROGRAMS/layers-$variant" outer)" 0)
		assert_equal "$(names stripped "$(loop_of "$PROGRAMS/layers-$variant")" 2>&1)" "[stripped+0x$start]"
		assert_equal "$(names stripped "$(plus "$start" 1)")" "[stripped+0x$start]"
	done
}

@test ".dynsym names the exported functions of a stripped library, and no others" {
	local source=$ROOT/tests/workloads/symbols/oddities.c
	gcc -iquote "$ROOT" -O2 -shared -fPIC -o whole.so "$source"
	strip -o library.so whole.so
	assert_equal "$(names library.so "$(plus "$(address_of whole.so public_name)" 1)")" public_name
	assert_equal "$(names library.so "$(address_of whole.so finish)")" "[library.so+0x$(plus "$(address_of whole.so finish)" 0)]"
}

@test "stubs are name@plt for every linker" {
	local variant address name count
	for variant in pie fixed gold lld mold ibt now; do
		strip -o stripped "$PROGRAMS/layers-$variant"
		count=0
		while read -r address name; do
			assert_equal "$variant $(names stripped "$(plus "$address" 1)")" "$variant $name"
			count=$((count + 1))
		done < <(stubs_of "$PROGRAMS/layers-$variant")
		assert_between "$count" 2 9
	done
}

@test "stubs of indirect functions are named after them" {
	local start size
	read -r start size < <(objdump -h "$PROGRAMS/layers-static" | awk '$2 == ".plt" { print $4, $3 }')
	run -0 names "$PROGRAMS/layers-static" "$(seq $((0x$start)) 8 $((0x$start + 0x$size - 1)) | xargs printf '%x\n')"
	assert_equal "$(grep -vc '@plt$' <<<"$output")" 0
	assert_contains "$output" strlen@plt
	assert_contains "$output" strchr@plt
}

@test "a stripped Go program has names, inlined functions and lines" {
	local source=$ROOT/tests/workloads/symbols/layers.go start
	start=$("$PROGRAMS/symbolize" --functions "$PROGRAMS/layers-go" | awk '$2 == "main.outer" { print $1 }')
	run -0 frames "$PROGRAMS/layers-go" "$(seq $((0x400000 + 0x$start)) $((0x400000 + 0x$start + 95)) | xargs printf '%x\n')" --lines
	assert_matches "$output" "main.outer\|$source\|$(line_of "$source" 'declares outer')\|$(line_of "$source" 'runs outer');main.inner\|$source\|[0-9]+\|$(line_of "$source" 'runs inner')"
}

@test "a recent Go program has the lines of declarations, also for inlined functions" {
	local source=$ROOT/tests/workloads/symbols/layers.go start
	wants "$CONDA/go/bin/go"
	env -u GOROOT CGO_ENABLED=0 "$CONDA/go/bin/go" build -ldflags='-s -w' -buildmode=pie -o recent "$source"
	start=$("$PROGRAMS/symbolize" --functions recent | awk '$2 == "main.outer" { print $1 }')
	run -0 frames recent "$(seq $((0x400000 + 0x$start)) $((0x400000 + 0x$start + 95)) | xargs printf '%x\n')"
	assert_contains "$output" \
		"main.outer|$source|$(line_of "$source" 'declares outer')|0;main.inner|$source|$(line_of "$source" 'declares inner')|0"
}

@test "the list of functions has aliases, but no pieces or resolvers" {
	run -0 "$PROGRAMS/symbolize" --functions "$PROGRAMS/oddities"
	assert_contains "$output" $'\tpublic_name\t'
	assert_contains "$output" $'\t__hidden_name\t'
	assert_contains "$output" $'\tcloned\tcloned.'
	refute_contains "$output" .cold
	run -0 "$PROGRAMS/symbolize" --functions "$LIBC"
	assert_contains "$output" $'\tmalloc\t'
	refute_contains "$output" $'\tstrlen\t'
}

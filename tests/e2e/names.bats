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

@test "folded functions get one's name with its own inlined callee and lines, and a mark with the other's name" {
	local source=$ROOT/tests/workloads/symbols/twins.c compiler linker linkage own other
	for compiler in 'gcc -fno-ipa-icf' 'gcc -fno-ipa-icf -xc++' clang; do
		for linker in lld gold mold; do
			for linkage in '' static; do
				$compiler -O2 -g -ffunction-sections -DLINKAGE="$linkage" -fuse-ld="$linker" -Wl,--icf=all -o twins "$source"
				run -0 frames twins "$(objdump -d twins | awk '/dec +%ecx/ { sub(":", "", $1); print $1; exit }')" --lines
				own=${output%% *} other=render
				[[ $own != render ]] || other=checksum
				echo "$compiler $linker $linkage"
				assert_equal "$(sed -E 's/\|[^;]*\|/:/g' <<<"$output")" \
					"$own [or $other]:$(line_of "$source" "runs $own");${own}_step:$(line_of "$source" "runs ${own}_step")"
			done
		done
	done
	strip --strip-debug twins
	assert_equal "$(name_of twins '^render$')" 'render [or checksum]'
}

@test "libc's aliases are not taken for folded functions" {
	libc_debug_file
	run -0 names "$LIBC" "$(nm -D --defined-only "$LIBC" | awk '$2 ~ /[TW]/ { print $1 }')" --no-inline
	assert_between "${#lines[@]}" 2000 9999
	# The first two do different jobs with the same code, and the last are spelled too differently to tell.
	assert_equal "$(grep -F ' [or ' <<<"$output" | grep -Ev '^(getutmp|pthread_spin_init|p(read|write)v64v2) ')" ''
}

# build_split COMPILER...: layers.c as the second of two units, whose .dwo files are in objects/.
build_split() {
	rm -rf objects app*
	mkdir objects
	"$@" -iquote "$ROOT" -O2 -g -gsplit-dwarf -Dmain=other -c -o objects/first.o "$ROOT/tests/workloads/symbols/oddities.c"
	"$@" -iquote "$ROOT" -O2 -g -gsplit-dwarf -c -o objects/layers.o "$LAYERS_SOURCE"
	gcc -o app objects/first.o objects/layers.o
}

@test "split DWARF gives inlined frames from .dwo and .dwp files, of versions 4 and 5, from GCC and Clang" {
	local compiler
	needs dwp llvm-dwp
	for compiler in {gcc,'clang -w'}' '{-gdwarf-4,-gdwarf-5}{,' -fdebug-types-section'} 'gcc -gdwarf64' 'gcc -gz'; do
		echo "$compiler"
		# shellcheck disable=SC2086
		build_split $compiler
		assert_layers app "$(loop_of app)"
		# Neither of Debian 12's packers can read GCC's version 5.
		case $compiler in
		gcc*-gdwarf-4*) dwp -o app.dwp objects/{first,layers}.dwo ;;
		clang*) llvm-dwp -o app.dwp objects/{first,layers}.dwo ;;
		*) continue ;;
		esac
		rm -r objects
		assert_layers app "$(loop_of app)"
	done
}

@test "10,000 addresses of a C++ program have the same frames with split DWARF as without" {
	local compiler source=$ROOT/tests/workloads/symbols/shapes.cpp start size
	for compiler in 'g++ -gdwarf-4' 'clang++ -gdwarf-5 -w'; do
		mkdir -p whole
		$compiler -O2 -o whole/app "$source"
		$compiler -O2 -gsplit-dwarf -c -o app.o "$source"
		g++ -o app app.o
		read -r start size < <(objdump -h app | awk '$2 == ".text" { print $4, $3 }')
		seq $((0x$start)) $((1 + 0x$size / 10000)) $((0x$start + 0x$size)) | xargs printf '%x\n' >addresses
		frames whole/app "$(<addresses)" --lines >expected
		assert_between "$(grep -c ';' expected)" 1000 10000
		frames app "$(<addresses)" --lines | diff - expected | head | (! grep .)
	done
}

@test "a .dwo file is found beside the program or by --debug-dir, and a missing or stale one gets a warning" {
	build_split gcc
	mv objects kept
	assert_warned_once app "$(loop_of app)" '^outer$' 'layers.dwo: it is missing'
	assert_layers app "$(loop_of app)" --debug-dir kept
	cp kept/layers.dwo .
	assert_layers app "$(loop_of app)"
	cp kept/first.dwo layers.dwo
	assert_warned_once app "$(loop_of app)" '^outer$' 'layers.dwo: it belongs to another build'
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

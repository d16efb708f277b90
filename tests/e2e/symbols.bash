# Asking the symbolizer about chosen addresses, and putting programs into the forms that distributions ship.
# shellcheck shell=bash

PROGRAMS=$WORKLOADS/symbols
LAYERS_SOURCE=$ROOT/tests/workloads/symbols/layers.c

# address_of FILE RAW_NAME
address_of() {
	nm --defined-only "$1" | awk -v name="$2" '$3 == name { print $1; found = 1; exit } END { exit !found }'
}

# plus ADDRESS NUMBER
plus() {
	printf '%x\n' $((0x$1 + $2))
}

# The address of the loop in which a build of layers.c spends its time.
loop_of() {
	objdump -d --disassemble=outer "$1" | awk '/dec +%ecx/ { sub(":", "", $1); print $1; exit }'
}

# line_of SOURCE COMMENT
line_of() {
	grep -n "$2\b" "$1" | cut -d: -f1
}

# frames FILE ADDRESS [OPTION]...: NAME|FILE|DECLARED LINE|EXECUTING LINE for each, joined by ";".
frames() {
	"$PROGRAMS/symbolize" "${@:3}" "$1" <<<"$2" | cut -f2- | tr '\t' ';'
}

# The same with names alone.
names() {
	frames "$@" | sed -E 's/\|[^;]*//g'
}

# name_of FILE PATTERN [OPTION]...: the frame for the first symbol whose raw name matches.
name_of() {
	names "$1" "$(nm --defined-only "$1" | awk -v name="$2" '$3 ~ name { print $1; exit }')" "${@:3}" | cut -d';' -f1
}

build_id_of() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# by_build_id FOLDER FILE: where the debug file of FILE belongs. It makes the folders.
by_build_id() {
	local id
	id=$(build_id_of "$2")
	mkdir -p "$1/.build-id/${id:0:2}"
	echo "$1/.build-id/${id:0:2}/${id:2}.debug"
}

# separate ORIGINAL STRIPPED DEBUG_FILE: the stripped program gets a .gnu_debuglink.
separate() {
	objcopy --only-keep-debug "$1" "$3"
	objcopy --strip-all --add-gnu-debuglink="$3" "$1" "$2"
}

# assert_layers FILE ADDRESS [OPTION]...: the true frames, with their lines, and no warning.
assert_layers() {
	local name expected=()
	for name in outer middle inner; do
		expected+=("$name|$LAYERS_SOURCE|$(line_of "$LAYERS_SOURCE" "declares $name")|$(line_of "$LAYERS_SOURCE" "runs $name")")
	done
	assert_equal "$(frames "$@" --lines 2>&1)" "$(IFS=';' && echo "${expected[*]}")"
}

# assert_warned_once FILE ADDRESS NAME_REGEX CAUSE [OPTION]...: asks for two addresses.
assert_warned_once() {
	assert_matches "$(names "$1" "$2"$'\n'"$(plus "$2" 2)" "${@:5}" 2>warnings | uniq)" "$3"
	assert_equal "$(wc -l <warnings)" 1
	assert_contains "$(<warnings)" "$4"
}

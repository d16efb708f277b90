# flametap's DWARF reader beside libdw: functions, inlining and lines for 2,000 addresses.
# shellcheck shell=bash disable=SC2016

read -ra libraries < <(build print-LIBRARIES)
read -ra objects < <(build print-OBJECTS)
(cd "$ROOT" && ar rcs "$SCRATCH/all.a" "${objects[@]}")
cc -O2 -D_GNU_SOURCE -iquote "$ROOT/userspace" -o dwarf "$ROOT/scripts/benchmarks/dwarf.c" all.a -Wl,--as-needed "${libraries[@]}"

# both TITLE FILE: 400 of its functions, at five places in each.
both() {
	export FILE=$2
	nm -S -t d "$FILE" | awk '$3 ~ /^[tTW]$/ && $2 > 40' | shuf -n 400 --random-source="$FILE" |
		awk '{ for (i = 0; i < 5; i++) printf "%x\n", $1 + int($2 * i / 5) }' >addresses
	race "$1: $(./dwarf libdw "$FILE" <addresses) frames by libdw, $(./dwarf own "$FILE" <addresses) by flametap" \
		libdw './dwarf libdw "$FILE" <addresses' \
		flametap './dwarf own "$FILE" <addresses'
}

id=$(readelf -n "$(cc -print-file-name=libc.so.6)" | sed -n 's/.*Build ID: //p')
both "glibc's compressed debug file" "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
build_large_program
both "$(($(stat -c %s large) >> 20)) MiB of C++" large

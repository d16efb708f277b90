# PHP: whole stacks and names in PHP-Parser, chains beside Excimer's at the same moments, and the time in BPF.
# shellcheck shell=bash disable=SC2016

HERE=$ROOT/scripts/benchmarks
JIT=(-d opcache.enable_cli=1 -d opcache.jit=tracing -d opcache.jit_buffer_size=32M)

# Excimer has no frames for internal functions. Each of its samples is a wait in our recording.
measure_php() {
	"$FLAMETAP" record -o p.json -o p.folded -- php "${@:2}" "$HERE/parse.php" 3 2>log
	reach "PHP-Parser, $1" '[php]' '^\[(unreadable PHP|anonymous) code\]$'
	figure "  samples in the loop that have the script as their root" "$(awk '/execute_ex|PhpParser/ { all += $NF }
		/PhpParser/ && /parse\.php;/ { rooted += $NF } END { printf "%.2f%%", 100 * rooted / all }' p.folded)"
	rm -f theirs
	"$FLAMETAP" record --mode off-cpu --lines -o stops.json -- php "${@:2}" "$HERE/parse.php" 3 theirs 2>log
	jq -r '.shared.frames as $frames | .profiles[].samples[] | map($frames[.]) | select(any(.name | startswith("usleep")))
		| map(select(.module == "[php]" and .file) | "\(.name | sub("^[{]closure:.*"; "{closure}")):\(.line)")[:-1] | join(";")' \
		stops.json >ours
	figure "  chains and lines beside Excimer's" "$(python3 "$HERE/chains.py" ours theirs)"
}

measure_php interpreted
measure_php 'with the JIT' "${JIT[@]}"

# Distinct functions, since one recursive function would flatter every cache.
{
	echo '<?php class C { static function m29() { for ($end = hrtime(true) + 2e9; hrtime(true) < $end;) for ($i = 0; $i < 9999; $i++); }'
	for ((i = 1; i < 29; i++)); do echo "static function m$i() { C::m$((i + 1))(); }"; done
	echo '} C::m1();'
} >deep.php
cc -O2 -iquote "$ROOT" -fomit-frame-pointer -o gap "$HERE/gap.c"
# Only a program of this name is timed.
mkdir named
ln -s "$(command -v php)" named/gap
build_timed_flametap
compare 'Time in BPF' 'median us' \
	'30 native frames' 'median_bpf_time ./gap 2' \
	'30 PHP frames' 'median_bpf_time named/gap -n deep.php'

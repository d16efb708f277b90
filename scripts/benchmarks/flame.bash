# 100,000 distinct stacks as an SVG, beside flamegraph.pl, and how soon the HTML page opens and zooms.
# shellcheck shell=bash

export FLAMEGRAPH_PL=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
[[ -e $FLAMEGRAPH_PL ]] || die "this needs flamegraph.pl, from libdevel-nytprof-perl"
build_release
python3 "$ROOT/scripts/benchmarks/flame_stacks.py" >big.folded

# shellcheck disable=SC2016
race "Draw 100,000 distinct stacks ($(($(stat -c %s big.folded) / 1000000)) MB folded)" \
	flametap '"$FLAMETAP" convert big.folded -o big.svg' \
	'flametap, HTML' '"$FLAMETAP" convert big.folded -o big.html' \
	"$RELEASE" '"$RELEASED" convert big.folded -o old.svg' \
	flamegraph.pl 'perl "$FLAMEGRAPH_PL" big.folded >peer.svg'

for file in big.svg big.html peer.svg; do
	figure "Size of $file, MB" "$(stat -c %s "$file" | awk '{ printf "%.2f", $1 / 1e6 }')"
done
"$ROOT/scripts/install-packages" npm
node "$ROOT/scripts/benchmarks/flame_page.mjs" "$RUNS" big.html big.svg | while IFS=$'\t' read -r label value; do
	figure "$label" "$value"
done

# `report` on a speedscope file of 1,000,000 samples, beside Python's bare json.load.
# shellcheck shell=bash disable=SC2016

build_release
python3 "$ROOT/scripts/benchmarks/big_speedscope.py" >big.json
figure "Size of the file" "$(($(stat -c %s big.json) / 1000000)) MB"
race "Read 1,000,000 samples of 100,000 stacks" \
	'json.load' 'python3 -c "import json; json.load(open(\"big.json\"))"' \
	"$RELEASE" '"$RELEASED" report big.json' \
	'flametap report' '"$FLAMETAP" report big.json' \
	'flametap report --tree' '"$FLAMETAP" report big.json --tree'

# Node with no flags: whole stacks and names in tsc and a server, and shares and slowdown beside --cpu-prof's.
# shellcheck shell=bash disable=SC2016

HERE=$ROOT/scripts/benchmarks
MODULES=$ROOT/tests/node_modules
UNNAMED='^\[(unreadable JavaScript|anonymous) code\]$'
export NODE=$CONDA/${FLAMETAP_NODE:-node26}/bin/node
[[ -x $NODE && -d $MODULES ]] || die "this case needs Node and TypeScript: run scripts/install-packages conda npm"

# The TypeScript compiler checks ESLint's source, and finds fault with it.
find "$MODULES/eslint/lib" -name '*.js' >sources
export TSC="$MODULES/typescript/bin/tsc --noEmit --allowJs --checkJs --target es2022 @sources"
read -ra tsc <<<"$TSC"

"$FLAMETAP" record -o p.json -- "$NODE" "${tsc[@]}" >log 2>&1 || true
reach tsc '[javascript]' "$UNNAMED"
"$NODE" -e 'require("http").createServer((request, response) => {
		const query = Object.fromEntries(new URL(request.url, "http://localhost").searchParams);
		response.end(JSON.stringify({ query, headers: request.headers }));
	}).listen(0, "127.0.0.1", function () { console.log(this.address().port); })' >port &
server=$!
until [[ -s port ]]; do sleep 0.1; done
wrk -t 1 -c 8 -d 11 "http://127.0.0.1:$(<port)/search?word=flame&page=2" >/dev/null &
"$FLAMETAP" record -F 999 -d 10 -o p.json -p $server 2>log
kill $server
wait
reach 'An HTTP server under load' '[javascript]' "$UNNAMED"

# V8 gives the collector's time to no function.
"$FLAMETAP" record -o p.json -- "$NODE" --cpu-prof --cpu-prof-name=p.cpuprofile "${tsc[@]}" >log 2>&1 || true
"$FLAMETAP" convert p.cpuprofile -o theirs.json 2>log
javascript_stacks() {
	jq -r '.shared.frames as $frames | .profiles[] | [.samples, .weights] | transpose[] | (.[1] * 1000 | round) as $count
		| .[0] | map($frames[.]) | select(any(.name | test("CollectGarbage")) | not)
		| map(select(.file // "" | test("tsc\\.js")) | "\(.name):\(.line)") | select(length > 0) | "\(join(";")) \($count)"' "$1"
}
javascript_stacks p.json >ours
javascript_stacks theirs.json >theirs
echo
echo "Total shares of tsc's hottest functions, beside --cpu-prof's in the same run"
python3 "$HERE/shares.py" ours theirs

# own_time PROFILER...: the target's wall and CPU seconds.
own_time() {
	# shellcheck disable=SC2086
	"$@" /usr/bin/time -o took -f '%e %U %S' "$NODE" ${FLAGS:-} $TSC >log 2>&1 || true
	tail -n 1 took | awk '{ print $1, $2 + $3 }'
}
compare 'tsc, at 999 Hz' 'wall s,CPU s' \
	'no profiler' own_time \
	flametap 'own_time "$FLAMETAP" record -o p.folded --' \
	--cpu-prof 'FLAGS="--cpu-prof --cpu-prof-name=p.cpuprofile" own_time'
